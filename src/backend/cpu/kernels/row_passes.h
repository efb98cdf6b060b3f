// The passes of the row step over a group of lines, on one float lane type.
#pragma once

#include "backend/cpu/kernels/emit_loops.h"
#include "backend/cpu/kernels/fold_pairs.h"
#include "backend/cpu/kernels/fold_pieces.h"
#include "backend/cpu/kernels/row.h"

typedef struct {
    const tr_row_work *work;
    tr_cursor cursor;
    const tr_row_params *row;
    int input;                     // the operand that is normalised
    tr_dtype stored, factor_dtype; // as the loops see in and out, and weight and bias
    bool streams, keeps;
    bool adds;                             // this pass makes the sum that is its input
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

static void add_inputs(const group *g)
{
    const tr_cursor *cursor = &g->cursor;
    tr_rows rows[] = {tr_place_piece(cursor, TR_ROW_SUM, g->stored, g->out_buffer),
                      tr_fetch_piece(cursor, TR_ROW_IN, g->stored, true, g->x_buffer),
                      tr_fetch_piece(cursor, TR_ROW_OTHER, g->stored, true, g->factor_buffer[0])};
    tr_map_rows(TR_FN_add, LANE_DTYPE, rows, cursor->rows, cursor->cols, false);
    if (rows[0].data == g->out_buffer)
        tr_deliver_piece(cursor, TR_ROW_SUM, rows[0]);
}

// If a line is one piece, it is fetched once for all passes.
static tr_rows fetch_input(group *g)
{
    if (g->adds)
        add_inputs(g);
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
    if (g->ahead) {
        piece->ahead[0] = t == TERM_EXP ? g->ahead : 0;
        piece->next = 0;
    }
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
    fold_piece piece = piece_at(cursor, g->input, fetch_input(g));
    piece.a = g->a;
    piece.b = g->b;
    piece.result = result;
    if (t == TERM_EXP)
        piece.other = exponentials_of(g, index);
    if (t == TERM_LOSS)
        piece.other = tr_fetch_piece(cursor, TR_ROW_OTHER, g->stored, false, g->factor_buffer[0]);
    choose_prefetches(g, t, &piece);
    if (t == TERM_LARGEST_NUMBER && piece.x.dtype != LANE_DTYPE)
        keep_candidates(&piece, g->factor_buffer[0]);
    fold(t, &piece);
}

// Leaves in a the piece's rough means, and in sums and b the deviations from them and their
// squares.
static void measure_one_piece(group *g)
{
    const tr_cursor *cursor = &g->cursor;
    fold_one_piece(g, TERM_VALUE, 0, g->a);
    scalar points = (scalar)(cursor->lines->is_across ? cursor->rows : cursor->cols);
    for (int64_t i = 0, count = cursor->count; i < count; i++)
        g->a[i] /= points;
    fold_deviations(&(pair_piece){.x = g->x,
                                  .rows = cursor->rows,
                                  .cols = cursor->cols,
                                  .is_across = cursor->lines->is_across,
                                  .a = g->a,
                                  .first = g->b,
                                  .second = g->sums});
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
    bool is_one_run = rows.stride == bytes && bytes % VEC_BYTES == 0;
    return is_one_run ? (uintptr_t)rows.data % VEC_BYTES == 0
                      : ((uintptr_t)rows.data | (uintptr_t)(rows.stride | bytes)) % CACHE_LINE == 0;
}

static void emit_one_piece(group *g, emission e, int64_t index)
{
    tr_cursor *cursor = &g->cursor;
    tr_split_runs(cursor, 1U << TR_ROW_WEIGHT | 1U << TR_ROW_BIAS);
    if (cursor->runs > 1 && g->x.data == g->x_buffer && g->x.stride)
        g->x.stride /= cursor->runs;
    else if (cursor->runs > 1)
        g->x.data = NULL;
    emit_piece piece; // set member by member, since clearing it takes as long as a short row
    piece.out = tr_place_piece(cursor, TR_ROW_OUT, g->stored, g->out_buffer);
    piece.rows = cursor->rows;
    piece.cols = cursor->cols;
    piece.runs = cursor->runs;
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
// places in `partial`, so the sums are those that one thread would get.
typedef struct {
    const group *g;
    enum { FOLDS, MEASURES, EMITS } kind;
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
        g.partial = pass->g->partial + i * TR_ROW_PIECE_VALUES;
        if (pass->kind == EMITS) {
            emit_one_piece(&g, pass->emission, i);
        } else if (pass->kind == MEASURES) {
            g.a = g.partial, g.b = g.partial + 1, g.sums = g.partial + 2;
            measure_one_piece(&g);
        } else {
            fold_one_piece(&g, pass->term, i, g.partial);
        }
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
        g->adds = false;
        return;
    }
    bool is_folded = share_pass((shared_pass){.g = g, .term = t});
    for (int64_t i = 0; i < pieces; i++, tr_next_piece(&g->cursor)) {
        if (!is_folded)
            fold_one_piece(g, t, i, g->partial);
        accumulate(t, g->totals, g->partial + (is_folded ? i * TR_ROW_PIECE_VALUES : 0),
                   g->cursor.count, i == 0);
    }
    for (int64_t i = 0; i < g->cursor.count; i++)
        result[i] = (scalar)g->totals[i];
    g->adds = false;
}

// Takes a measured piece into its lines' sums of squared deviations, and their sums: Chan, Golub
// and LeVeque's update, after `before` elements.
static void merge_piece(const group *g, const scalar *a, const scalar *b, const scalar *offsets,
                        double before, double points)
{
    double *restrict squares = (double *)g->loss;
    double *restrict sums = g->totals;
    const double own_share = 1 / points;
    const double earlier_share = before > 0 ? 1 / before : 0;
    const double weight = before * points / (before + points);
    for (int64_t i = 0, count = g->cursor.count; i < count; i++) {
        double offset = isinf(a[i]) ? 0 : offsets[i] * own_share;
        double distance = a[i] + offset - sums[i] * earlier_share;
        squares[i] += b[i] - offset * offsets[i] + distance * weight * distance;
        sums[i] += (a[i] + offset) * points;
    }
}

// In one pass, leaves the means in a and the sums of squared deviations in b.
static void measure_lines(group *g)
{
    tr_cursor *cursor = &g->cursor;
    double *squares = memset(g->loss, 0, (size_t)cursor->count * sizeof(double));
    memset(g->totals, 0, (size_t)cursor->count * sizeof(double));
    bool is_measured = share_pass((shared_pass){.g = g, .kind = MEASURES});
    double length = 0;
    for (int64_t i = 0; i < cursor->lines->pieces.blocks; i++, tr_next_piece(cursor)) {
        double points = (double)(cursor->lines->is_across ? cursor->rows : cursor->cols);
        if (is_measured) {
            const scalar *own = g->partial + i * TR_ROW_PIECE_VALUES;
            merge_piece(g, own, own + 1, own + 2, length, points);
        } else {
            measure_one_piece(g);
            merge_piece(g, g->a, g->b, g->sums, length, points);
        }
        length += points;
    }
    for (int64_t i = 0; i < cursor->count; i++) {
        g->a[i] = (scalar)(g->totals[i] / length);
        g->b[i] = (scalar)(squares[i] < 0 ? 0 : squares[i]);
    }
    g->adds = false;
}

static void emit_lines(group *g, emission e)
{
    if (share_pass((shared_pass){.g = g, .kind = EMITS, .emission = e}))
        return;
    for (int64_t i = 0; i < g->cursor.lines->pieces.blocks; i++, tr_next_piece(&g->cursor))
        emit_one_piece(g, e, i);
}
