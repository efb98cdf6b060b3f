// The row step on one float lane type, exported as ROW_TASK. For lines_<dtype>.c.
//
// A group of lines gets one or two passes for its statistics and one that writes the output. Only
// the first reads from memory, unless a line outgrows the cache.
#pragma once

#include "backend/cpu/kernels/emit_loops.h"
#include "backend/cpu/kernels/fold_loops.h"
#include "backend/cpu/kernels/row.h"

enum { PREFETCHED_GROUP = 16 << 10 }; // elements; a larger group would evict itself
enum { FLAT_RATIO = 8 };              // of a line's mean to its standard deviation

typedef struct {
    const tr_row_work *work;
    tr_cursor cursor;
    const tr_row_params *row;
    int input;                     // the operand that is normalised
    tr_dtype stored, factor_dtype; // as the loops see in and out, and weight and bias
    bool streams, keeps;
    scalar *a, *b, *sums, *loss, *partial; // a value for each line
    wide *totals;
    char *x_buffer, *out_buffer, *factor_buffer[2], *exponentials;
    int64_t kept_bytes; // for each piece
    int64_t ahead;      // bytes to the next group's input, or 0
    tr_rows x;          // the input's piece, once it has been fetched
} group;

static bool has_operand(const group *g, int operand)
{
    return g->cursor.job->step->operand[operand].slot != TR_NO_SLOT;
}

// If a line is one piece, it is fetched once for all passes.
static tr_rows fetch_input(group *g)
{
    if (!g->x.data || g->cursor.lines->pieces.blocks > 1)
        g->x = tr_fetch_piece(&g->cursor, g->input, g->stored, false, g->x_buffer);
    return g->x;
}

// They wait in the output if they can, since that must be in the cache anyway. In place, a last
// vector that overlaps the one before would find them instead of the input.
static tr_rows exponentials_of(const group *g, int64_t piece)
{
    const tr_cursor *cursor = &g->cursor;
    char *buffer = g->exponentials + (g->keeps ? piece * g->kept_bytes : 0);
    bool is_in_place = cursor->job->data[TR_ROW_OUT] == cursor->job->data[TR_ROW_IN];
    if (g->row->function == TR_ROW_SOFTMAX && g->keeps &&
        (!is_in_place || cursor->cols % LANES == 0))
        return tr_place_piece(cursor, TR_ROW_OUT, LANE_DTYPE, buffer);
    return tr_buffered_piece(cursor, LANE_DTYPE, buffer);
}

// Memory is kept busy while a pass computes: it fetches the output's lines and the next input.
static void choose_prefetches(const group *g, term t, fold_piece *piece)
{
    if (piece->x.data == g->x_buffer)
        return;
    if (!g->ahead)
        piece->ahead[0] = tr_bytes_ahead(&g->cursor, piece->x);
    else if (t == TERM_EXP)
        piece->ahead[0] = g->ahead;
    if (g->streams || (t != TERM_EXP && t != TERM_DEVIATION))
        return;
    tr_rows out = tr_place_piece(&g->cursor, TR_ROW_OUT, g->stored, g->out_buffer);
    piece->ahead[1] = (int64_t)((uintptr_t)out.data - (uintptr_t)piece->x.data);
    if (out.data == piece->other.data)
        piece->ahead[1] += piece->is_across ? out.stride : PREFETCH_DISTANCE;
    else if (!g->ahead)
        piece->ahead[1] = 0;
}

static void fold_one_piece(group *g, term t, int64_t index, scalar *result)
{
    const tr_cursor *cursor = &g->cursor;
    fold_piece piece = {.x = fetch_input(g),
                        .rows = cursor->rows,
                        .cols = cursor->cols,
                        .is_across = cursor->lines->is_across,
                        .a = g->a,
                        .b = g->b,
                        .result = result};
    if (t == TERM_EXP)
        piece.other = exponentials_of(g, index);
    if (t == TERM_LOSS)
        piece.other = tr_fetch_piece(cursor, TR_ROW_OTHER, g->stored, false, g->factor_buffer[0]);
    choose_prefetches(g, t, &piece);
    fold(t, &piece);
}

static tr_rows fetch_factor(const group *g, int operand, tr_dtype dtype, char *buffer)
{
    if (!has_operand(g, operand))
        return (tr_rows){.dtype = dtype};
    return tr_fetch_piece(&g->cursor, operand, dtype, true, buffer);
}

static bool is_whole_cache_lines(tr_rows rows, int64_t cols)
{
    int64_t bytes = cols * tr_dtype_size(rows.dtype);
    bool is_one_run = rows.stride == bytes && cols % LANES == 0;
    return is_one_run ? lane_is_aligned(rows.dtype, rows.data)
                      : ((uintptr_t)rows.data | (uintptr_t)(rows.stride | bytes)) % CACHE_LINE == 0;
}

static void emit_one_piece(group *g, emission e, int64_t index)
{
    const tr_cursor *cursor = &g->cursor;
    emit_piece piece; // set member by member, since clearing it takes as long as a short row
    piece.out = tr_place_piece(cursor, TR_ROW_OUT, g->stored, g->out_buffer);
    piece.rows = cursor->rows;
    piece.cols = cursor->cols;
    piece.is_across = cursor->lines->is_across;
    piece.a = g->a;
    piece.b = g->b;
    piece.x_ahead = 0;
    if (e == EMIT_SCALED || e == EMIT_GRADIENT) {
        if (!g->keeps)
            fold_one_piece(g, TERM_EXP, index, g->partial);
        piece.x = exponentials_of(g, index);
    } else {
        piece.x = fetch_input(g);
        piece.x_ahead = piece.x.data == g->x_buffer || e == EMIT_SHIFTED ? 0 : g->ahead;
    }
    int weight = e == EMIT_GRADIENT ? TR_ROW_OTHER : TR_ROW_WEIGHT;
    piece.weight = fetch_factor(g, weight, g->factor_dtype, g->factor_buffer[0]);
    piece.bias = fetch_factor(g, TR_ROW_BIAS, g->factor_dtype, g->factor_buffer[1]);
    bool is_buffered = piece.out.data == g->out_buffer;
    piece.streams = g->streams && !is_buffered && is_whole_cache_lines(piece.out, piece.cols);
    piece.out_ahead = piece.is_across ? 2 * piece.out.stride : PREFETCH_DISTANCE;
    emit(e, &piece);
    if (is_buffered)
        tr_deliver_piece(cursor, TR_ROW_OUT, piece.out);
}

static char *lay_out_buffers(group *g, char *buffers)
{
    int64_t buffer = tr_piece_bytes(g->cursor.lines);
    g->cursor.staging = buffers;
    g->x_buffer = buffers + buffer;
    g->out_buffer = buffers + 2 * buffer;
    g->factor_buffer[0] = buffers + 3 * buffer;
    g->factor_buffer[1] = buffers + 4 * buffer;
    return buffers + 5 * buffer;
}

// A pass over one long line, whose pieces are shared out among threads. Each piece has its own
// place in `partial`, so the sums are those that one thread would get.
typedef struct {
    const group *g;
    bool emits;
    term term;
    emission emission;
} shared_pass;

// An item is a thread's whole share, so that no piece changes caches between passes.
static void run_pieces(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const shared_pass *pass = context;
    group g = *pass->g;
    char *spare = lay_out_buffers(&g, scratch);
    if (!g.keeps)
        g.exponentials = spare;
    int64_t share = tr_ceil_div(g.cursor.lines->pieces.blocks, g.work->line_threads);
    int64_t last = tr_min64(end * share, g.cursor.lines->pieces.blocks);
    tr_seek_piece(&g.cursor, begin * share);
    for (int64_t i = begin * share; i < last; i++, tr_next_piece(&g.cursor)) {
        g.partial = pass->g->partial + i;
        if (pass->emits)
            emit_one_piece(&g, pass->emission, i);
        else
            fold_one_piece(&g, pass->term, i, g.partial);
    }
    vec_fence(g.streams);
}

// False, with nothing done, if this thread must make the pass alone.
static bool share_pass(shared_pass pass)
{
    const tr_row_work *work = pass.g->work;
    return work->line_threads > 1 &&
           tr_parallel(work->line_threads, work->line_threads,
                       (size_t)(TR_ROW_BUFFERS * tr_piece_bytes(&work->lines)), run_pieces,
                       &pass) == TR_OK;
}

static void fold_lines(group *g, term t, scalar *result)
{
    int64_t pieces = g->cursor.lines->pieces.blocks;
    if (pieces == 1) {
        fold_one_piece(g, t, 0, result);
        return;
    }
    bool is_folded = share_pass((shared_pass){.g = g, .term = t});
    for (int64_t i = 0; i < pieces; i++, tr_next_piece(&g->cursor)) {
        if (!is_folded)
            fold_one_piece(g, t, i, g->partial);
        accumulate(t, g->totals, g->partial + (is_folded ? i : 0), g->cursor.count, i == 0);
    }
    for (int64_t i = 0; i < g->cursor.count; i++)
        result[i] = (scalar)g->totals[i];
}

static void emit_lines(group *g, emission e)
{
    if (share_pass((shared_pass){.g = g, .emits = true, .emission = e}))
        return;
    for (int64_t i = 0; i < g->cursor.lines->pieces.blocks; i++, tr_next_piece(&g->cursor))
        emit_one_piece(g, e, i);
}

// The arrays have room for whole vectors.
#define EACH_VECTOR(g, at) for (int64_t at = 0; (at)*LANES < (g)->cursor.count; (at)++)

static void softmax_group(group *g)
{
    tr_row_function function = g->row->function;
    lane *b = (lane *)g->b;
    const lane *sums = (lane *)g->sums;
    fold_lines(g, TERM_LARGEST_NUMBER, g->a); // a NaN reaches the sum anyway
    fold_lines(g, TERM_EXP, g->sums);
    if (function != TR_ROW_SOFTMAX)
        EACH_VECTOR(g, at) b[at] = lane_log(sums[at]);
    if (function == TR_ROW_LOG_SOFTMAX) {
        emit_lines(g, EMIT_SHIFTED);
        return;
    }
    if (function == TR_ROW_CROSS_ENTROPY)
        fold_lines(g, TERM_LOSS, g->loss);
    EACH_VECTOR(g, at) b[at] = 1 / sums[at];
    emit_lines(g, function == TR_ROW_SOFTMAX ? EMIT_SCALED : EMIT_GRADIENT);
    tr_deliver_values(&g->cursor, TR_ROW_SCALE, LANE_DTYPE, g->loss);
}

static void add_inputs(group *g)
{
    tr_cursor *cursor = &g->cursor;
    for (int64_t i = 0; i < cursor->lines->pieces.blocks; i++, tr_next_piece(cursor)) {
        tr_rows rows[] = {
            tr_place_piece(cursor, TR_ROW_SUM, g->stored, g->out_buffer),
            tr_fetch_piece(cursor, TR_ROW_IN, g->stored, true, g->x_buffer),
            tr_fetch_piece(cursor, TR_ROW_OTHER, g->stored, true, g->factor_buffer[0])};
        tr_map_rows(TR_FN_add, LANE_DTYPE, rows, cursor->rows, cursor->cols, false);
        if (rows[0].data == g->out_buffer)
            tr_deliver_piece(cursor, TR_ROW_SUM, rows[0]);
    }
}

// Whether the line varies so little that the rounding error of its mean would show in the output.
static bool is_flat(const group *g, int64_t line, scalar length)
{
    return g->a[line] * g->a[line] * length > FLAT_RATIO * FLAT_RATIO * g->b[line];
}

// Leaves the means in a and the sums of squared deviations in b. Only flat lines are corrected, so
// that a line's bits do not depend on its group.
static void center_lines(group *g, scalar length)
{
    lane *a = (lane *)g->a;
    fold_lines(g, TERM_VALUE, g->a);
    EACH_VECTOR(g, at) a[at] /= length;
    fold_lines(g, TERM_DEVIATION, g->b);
    int has_flat = 0;
    for (int64_t i = 0; i < g->cursor.count; i++)
        has_flat |= is_flat(g, i, length);
    if (!has_flat)
        return;
    fold_lines(g, TERM_OFFSET, g->sums);
    for (int64_t i = 0; i < g->cursor.count; i++)
        if (is_flat(g, i, length))
            g->a[i] += g->sums[i] / length;
    fold_lines(g, TERM_DEVIATION, g->b);
}

static void normalise_group(group *g)
{
    bool is_centered = g->row->function == TR_ROW_LAYER_NORM;
    lane *b = (lane *)g->b;
    scalar length = (scalar)g->cursor.lines->length;
    if (g->input == TR_ROW_SUM)
        add_inputs(g);
    if (is_centered)
        center_lines(g, length);
    else
        fold_lines(g, TERM_SQUARE, g->b);
    EACH_VECTOR(g, at) b[at] = 1 / lane_sqrt(b[at] / length + (scalar)g->row->epsilon);
    emit_lines(g, is_centered ? EMIT_AFFINE : EMIT_WEIGHTED);
    tr_deliver_values(&g->cursor, TR_ROW_CENTER, LANE_DTYPE, g->a);
    tr_deliver_values(&g->cursor, TR_ROW_SCALE, LANE_DTYPE, g->b);
}

// `dtype` if some operands all have it and it is computed in the lane's, else the lane's.
static tr_dtype shared_dtype(const tr_step *step, unsigned operands, tr_dtype dtype)
{
    for (int i = 0; i < step->operands; i++)
        if ((operands >> i & 1) && step->operand[i].slot != TR_NO_SLOT &&
            step->operand[i].dtype != dtype)
            return LANE_DTYPE;
    return tr_compute_dtype(dtype) == LANE_DTYPE ? dtype : LANE_DTYPE;
}

static void lay_out_scratch(group *g, char *scratch)
{
    int64_t array = tr_line_values_bytes(g->cursor.lines);
    g->a = (scalar *)scratch;
    g->b = (scalar *)(scratch + array);
    g->sums = (scalar *)(scratch + 2 * array);
    g->loss = (scalar *)(scratch + 3 * array);
    g->totals = (wide *)(scratch + 4 * array);
    g->partial = (scalar *)(scratch + 5 * array);
    g->exponentials = lay_out_buffers(g, scratch + tr_row_arrays_bytes(g->cursor.lines));
    g->kept_bytes = tr_piece_bytes(g->cursor.lines) / (int64_t)sizeof(double) * LANE_SIZE;
}

static void prepare_group(group *g, const tr_row_work *work, char *scratch)
{
    const tr_step *step = work->work.job->step;
    const tr_tiling *tiling = &work->work.tiling;
    g->work = work;
    g->cursor.job = work->work.job;
    g->cursor.lines = &work->lines;
    g->row = step->params;
    g->input = has_operand(g, TR_ROW_SUM) ? TR_ROW_SUM : TR_ROW_IN;
    g->stored = shared_dtype(step, 1U << TR_ROW_SUM | 1U << TR_ROW_IN | 1U << TR_ROW_OTHER,
                             step->operand[TR_ROW_OUT].dtype);
    g->factor_dtype = shared_dtype(step, 1U << TR_ROW_WEIGHT | 1U << TR_ROW_BIAS, g->stored);
    // Beside exponentials, fetching the output's old lines costs nothing.
    g->streams = work->work.streams && tr_row_is_norm(g->row->function);
    g->keeps = tiling->variant & TR_ROW_KEEPS_EXPONENTIALS;
    int64_t width = tiling->tile[tiling->nest.rank - 1];
    bool prefetches = work->lines.length * width <= PREFETCHED_GROUP;
    g->ahead = prefetches ? width * tr_loop_stride(tiling, g->input, 0) : 0;
    lay_out_scratch(g, scratch);
}

void ROW_TASK(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_row_work *work = context;
    const tr_tiling *tiling = &work->work.tiling;
    group g;
    prepare_group(&g, work, scratch);
    tr_block block;
    tr_block_at(tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(tiling, &block)) {
        tr_begin_group(&g.cursor, tiling, &block, 0, 0);
        g.x.data = NULL;
        if (tr_row_is_norm(g.row->function))
            normalise_group(&g);
        else
            softmax_group(&g);
    }
    vec_fence(g.streams);
}
