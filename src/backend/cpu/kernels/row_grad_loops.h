// The row grad step on one float lane type, exported as ROW_GRAD_TASK. For row_grad_<dtype>.c.
//
// A group of lines gets a pass for its sums and one that writes the output. Only the first reads
// from memory, unless a line outgrows the cache.
#pragma once

#include "backend/cpu/kernels/lane_math.h"
#include "backend/cpu/kernels/matrix.h"
#include "backend/cpu/kernels/pieces.h"
#include "backend/cpu/kernels/row_grad.h"

// The weight has the lane's dtype, and the other rows share one. Rows narrower than a vector have
// room for one, and so has each array.
typedef struct {
    tr_rows out, grad, in, weight;
    int64_t rows, cols, runs; // as in tr_cursor
    int64_t ahead;            // bytes to the inputs' next piece, if that is worth prefetching
    scalar *center, *scale, *sum, *dot; // a value for each line
} piece;

// Constants, so that each use is compiled on its own.
typedef struct {
    tr_row_grad_function function;
    tr_dtype stored;
    bool is_across;
} form;

// A vector of each: of g and x as the step defines them, or of their lines' sums of g and of g * x.
typedef struct {
    lane g, x;
} terms;

// One row of a piece.
typedef struct {
    const char *grad, *in, *weight;
    char *out;
    int64_t weight_size; // 0 if it repeats
} row_data;

// What belongs to the lines of one vector.
typedef struct {
    lane center, scale;
    terms all; // for a norm, the means
} line_values;

TR_INLINE row_data row_at(form f, const piece *p, int64_t row, lane *copies)
{
    row_data r = {tr_rows_from(p->grad, row).data, tr_rows_from(p->in, row).data,
                  tr_rows_from(p->weight, row).data, tr_rows_from(p->out, row).data, LANE_SIZE};
    if (f.function == TR_ROW_GRAD_NORM && p->weight.repeats) {
        *copies = lane_repeat(LANE_DTYPE, r.weight);
        r.weight = (const char *)copies;
        r.weight_size = 0;
    }
    return r;
}

TR_INLINE lane of_lines(form f, const scalar *values, int64_t first)
{
    return f.is_across ? lane_load(LANE_DTYPE, (const char *)(values + first))
                       : lane_of(values[first]);
}

TR_INLINE line_values values_at(form f, const piece *p, int64_t first)
{
    return (line_values){of_lines(f, p->center, first),
                         of_lines(f, p->scale, first),
                         {of_lines(f, p->sum, first), of_lines(f, p->dot, first)}};
}

TR_INLINE terms terms_at(form f, row_data r, line_values of, int64_t col)
{
    const int64_t at = col * stored_size(f.stored);
    terms t = {lane_load(f.stored, r.grad + at), lane_load(f.stored, r.in + at)};
    if (f.function != TR_ROW_GRAD_NORM)
        return t;
    return (terms){t.g * lane_load(LANE_DTYPE, r.weight + col * r.weight_size),
                   (t.x - of.center) * of.scale};
}

TR_INLINE terms add_terms(terms sums, terms t)
{
    return (terms){sums.g + t.g, lane_fma(t.g, t.x, sums.x)};
}

// A row's last vector may overlap the one before.
TR_INLINE int64_t last_vector(const piece *p)
{
    return tr_max64(p->cols - LANES, 0);
}

#define PLACE(i) (i)
#define PLACE_XOR_2(i) (((i) ^ 2) % SCALARS)
#define PLACE_XOR_4(i) (((i) ^ 4) % SCALARS)

TR_INLINE void store_sums(const piece *p, int64_t line, terms all)
{
    // Even places hold sums of g, and odd ones sums of g * x.
    lane both = LANE_SHUFFLE(all.g + LANE_SHUFFLE(all.g, all.g, PAIR_SWAPPED),
                             all.x + LANE_SHUFFLE(all.x, all.x, PAIR_SWAPPED), ALTERNATING);
    if (SCALARS > 2)
        both += LANE_SHUFFLE(both, both, PLACE_XOR_2);
    if (SCALARS > 4)
        both += LANE_SHUFFLE(both, both, PLACE_XOR_4);
    p->sum[line] = both[0];
    p->dot[line] = both[1];
}

TR_INLINE terms sum_row(form f, const piece *p, int64_t row, line_values of)
{
    lane copies;
    const row_data r = row_at(f, p, row, &copies);
    terms even = {lane_of(0), lane_of(0)};
    terms odd = even;
    int64_t col = 0;
    for (; col + 2 * LANES <= p->cols; col += 2 * LANES) {
        vec_prefetch(r.out, col * stored_size(f.stored));
        even = add_terms(even, terms_at(f, r, of, col));
        odd = add_terms(odd, terms_at(f, r, of, col + LANES));
    }
    for (; col < p->cols; col += LANES) {
        const int64_t start = tr_min64(col, last_vector(p));
        const lane place = (lane){EACH_SCALAR(PLACE)};
        const lane_mask is_new =
            (place >= (scalar)(col - start)) & (place < (scalar)(p->cols - start));
        const terms t = terms_at(f, r, of, start);
        even = add_terms(even,
                         (terms){(lane)((lane_mask)t.g & is_new), (lane)((lane_mask)t.x & is_new)});
    }
    return (terms){even.g + odd.g, even.x + odd.x};
}

TR_INLINE void sum_line(form f, const piece *p, int64_t line)
{
    const line_values of = values_at(f, p, line);
    terms all = {lane_of(0), lane_of(0)};
    for (int64_t row = line * p->runs; row < (line + 1) * p->runs; row++) {
        const terms own = sum_row(f, p, row, of);
        all = (terms){all.g + own.g, all.x + own.x};
    }
    store_sums(p, line, all);
}

// Two vectors of columns; the second may overlap the first, or be it.
TR_INLINE void sum_columns(form f, const piece *p, int64_t col)
{
    const int64_t start[2] = {tr_min64(col, last_vector(p)), tr_min64(col + LANES, last_vector(p))};
    const line_values of[2] = {values_at(f, p, start[0]), values_at(f, p, start[1])};
    lane copies;
    terms all[2] = {{lane_of(0), lane_of(0)}, {lane_of(0), lane_of(0)}};
    for (int64_t row = 0; row < p->rows; row++) {
        const row_data r = row_at(f, p, row, &copies);
        vec_prefetch(r.grad + col * stored_size(f.stored), p->ahead);
        vec_prefetch(r.in + col * stored_size(f.stored), p->ahead);
        for (int k = 0; k < 2; k++)
            all[k] = add_terms(all[k], terms_at(f, r, of[k], start[k]));
    }
    for (int k = 0; k < 2; k++) {
        vec_store(p->sum + start[k], (vu8)all[k].g, false);
        vec_store(p->dot + start[k], (vu8)all[k].x, false);
    }
}

TR_INLINE void emit_vector(form f, row_data r, line_values of, int64_t col)
{
    const terms t = terms_at(f, r, of, col);
    lane result;
    if (f.function == TR_ROW_GRAD_SOFTMAX)
        result = t.x * (t.g - of.all.x);
    else if (f.function == TR_ROW_GRAD_LOG_SOFTMAX)
        result = lane_fma(lane_exp(t.x), -of.all.g, t.g);
    else
        result = of.scale * lane_fma(t.x, -of.all.x, t.g - of.all.g);
    lane_store(f.stored, r.out + col * stored_size(f.stored), result, false);
}

TR_INLINE void emit_row(form f, const piece *p, int64_t row, int64_t line)
{
    lane copies;
    const row_data r = row_at(f, p, row, &copies);
    const line_values own = values_at(f, p, f.is_across ? 0 : line);
    const int64_t size = stored_size(f.stored);
    int64_t col = 0;
    for (; col + 2 * LANES <= p->cols; col += 2 * LANES) {
        if (f.is_across) {
            vec_prefetch(r.out + col * size, p->out.stride);
        } else {
            vec_prefetch(r.grad + col * size, p->ahead);
            vec_prefetch(r.in + col * size, p->ahead);
        }
        for (int64_t at = col; at < col + 2 * LANES; at += LANES)
            emit_vector(f, r, f.is_across ? values_at(f, p, at) : own, at);
    }
    for (; col < p->cols; col += LANES) {
        const int64_t start = tr_min64(col, last_vector(p));
        emit_vector(f, r, f.is_across ? values_at(f, p, start) : own, start);
    }
}

TR_INLINE void pass_as(form f, const piece *shared, bool emits)
{
    const piece p = *shared; // a copy, which no store can change
    for (int64_t row = 0, line = 0; emits && row < p.rows; line++)
        for (int64_t end = row + p.runs; row < end; row++)
            emit_row(f, &p, row, line);
    for (int64_t line = 0; !emits && !f.is_across && line * p.runs < p.rows; line++)
        sum_line(f, &p, line);
    for (int64_t col = 0; !emits && f.is_across && col < p.cols; col += 2 * LANES)
        sum_columns(f, &p, col);
}

#define CONVERTS_IN_REGISTERS (LANE_SIZE == 4 && VEC_IS_CURRENT)

TR_INLINE void pass_in(tr_row_grad_function function, bool is_across, const piece *p, bool emits)
{
    if (CONVERTS_IN_REGISTERS && p->in.dtype == TR_F16)
        pass_as((form){function, TR_F16, is_across}, p, emits);
    else if (CONVERTS_IN_REGISTERS && p->in.dtype == TR_BF16)
        pass_as((form){function, TR_BF16, is_across}, p, emits);
    else
        pass_as((form){function, LANE_DTYPE, is_across}, p, emits);
}

TR_INLINE void pass_of(tr_row_grad_function function, bool is_across, const piece *p, bool emits)
{
    if (is_across)
        pass_in(function, true, p, emits);
    else
        pass_in(function, false, p, emits);
}

typedef struct {
    tr_cursor cursor;
    tr_row_grad_function function;
    tr_dtype stored;
    bool prefetches; // the data comes from memory; from a cache it would only evict the piece
    piece piece;
    double *sum, *dot; // over the pieces so far
    char *buffer[TR_ROW_GRAD_BUFFERS - 1];
} group;

static void pass(const group *g, bool emits)
{
    const bool is_across = g->cursor.lines->is_across;
    if (g->function == TR_ROW_GRAD_SOFTMAX)
        pass_of(TR_ROW_GRAD_SOFTMAX, is_across, &g->piece, emits);
    else if (g->function == TR_ROW_GRAD_LOG_SOFTMAX)
        pass_of(TR_ROW_GRAD_LOG_SOFTMAX, is_across, &g->piece, emits);
    else
        pass_of(TR_ROW_GRAD_NORM, is_across, &g->piece, emits);
}

static bool has_operand(const group *g, int operand)
{
    return g->cursor.job->step->operand[operand].slot != TR_NO_SLOT;
}

static void fetch_piece(group *g)
{
    static const scalar one = 1;
    tr_cursor *cursor = &g->cursor;
    piece *p = &g->piece;
    tr_split_runs(cursor, 1U << TR_ROW_GRAD_WEIGHT);
    p->runs = cursor->runs;
    p->rows = cursor->rows;
    p->cols = cursor->cols;
    p->out = tr_place_piece(cursor, TR_ROW_GRAD_OUT, g->stored, g->buffer[3]);
    p->grad = tr_fetch_piece(cursor, TR_ROW_GRAD_GRAD, g->stored, false, g->buffer[0]);
    p->in = tr_fetch_piece(cursor, TR_ROW_GRAD_IN, g->stored, false, g->buffer[1]);
    p->ahead = g->prefetches ? tr_next_piece_bytes(cursor, TR_ROW_GRAD_GRAD, p->grad) : 0;
    p->weight = has_operand(g, TR_ROW_GRAD_WEIGHT)
                    ? tr_fetch_piece(cursor, TR_ROW_GRAD_WEIGHT, LANE_DTYPE, true, g->buffer[2])
                    : (tr_rows){(char *)&one, 0, LANE_DTYPE, true};
}

// Zeros for an absent operand.
static void fetch_values(const group *g, int operand, scalar *values)
{
    const tr_cursor *cursor = &g->cursor;
    if (has_operand(g, operand))
        tr_fetch_values(cursor, operand, LANE_DTYPE, values);
    else
        memset(values, 0, (size_t)cursor->count * sizeof *values);
}

static void sum_lines(group *g)
{
    tr_cursor *cursor = &g->cursor;
    piece *p = &g->piece;
    for (int64_t index = 0; index < cursor->lines->pieces.blocks; index++, tr_next_piece(cursor)) {
        fetch_piece(g);
        pass(g, false);
        if (cursor->lines->pieces.blocks == 1 && g->function != TR_ROW_GRAD_NORM)
            return;
        for (int64_t i = 0; i < cursor->count; i++) {
            g->sum[i] = (index ? g->sum[i] : 0) + p->sum[i];
            g->dot[i] = (index ? g->dot[i] : 0) + p->dot[i];
        }
    }
    const bool is_norm = g->function == TR_ROW_GRAD_NORM;
    const bool needs_sum = !is_norm || has_operand(g, TR_ROW_GRAD_CENTER);
    const double share = is_norm ? 1 / (double)cursor->lines->length : 1;
    for (int64_t i = 0; i < cursor->count; i++) {
        p->sum[i] = needs_sum ? (scalar)(g->sum[i] * share) : 0;
        p->dot[i] = (scalar)(g->dot[i] * share);
    }
}

static void differentiate_group(group *g)
{
    tr_cursor *cursor = &g->cursor;
    const int64_t pieces = cursor->lines->pieces.blocks;
    if (g->function == TR_ROW_GRAD_NORM) {
        fetch_values(g, TR_ROW_GRAD_CENTER, g->piece.center);
        fetch_values(g, TR_ROW_GRAD_SCALE, g->piece.scale);
    }
    sum_lines(g);
    for (int64_t index = 0; index < pieces; index++, tr_next_piece(cursor)) {
        if (pieces > 1)
            fetch_piece(g);
        else
            tr_split_runs(cursor, 1U << TR_ROW_GRAD_WEIGHT);
        pass(g, true);
        if (g->piece.out.data == g->buffer[3])
            tr_deliver_piece(cursor, TR_ROW_GRAD_OUT, g->piece.out);
    }
}

static void lay_out_scratch(group *g, char *scratch)
{
    const int64_t array = tr_line_values_bytes(g->cursor.lines);
    const int64_t buffer = tr_piece_bytes(g->cursor.lines);
    g->piece.center = (scalar *)scratch;
    g->piece.scale = (scalar *)(scratch + array);
    g->piece.sum = (scalar *)(scratch + 2 * array);
    g->piece.dot = (scalar *)(scratch + 3 * array);
    g->sum = (double *)(scratch + 4 * array);
    g->dot = (double *)(scratch + 5 * array);
    g->cursor.staging = scratch + TR_ROW_GRAD_ARRAYS * array;
    for (int i = 1; i < TR_ROW_GRAD_BUFFERS; i++)
        g->buffer[i - 1] = g->cursor.staging + i * buffer;
}

static tr_dtype stored_dtype(const tr_view *view)
{
    const tr_dtype dtype = view[TR_ROW_GRAD_OUT].dtype;
    bool is_shared = view[TR_ROW_GRAD_GRAD].dtype == dtype && view[TR_ROW_GRAD_IN].dtype == dtype;
    return CONVERTS_IN_REGISTERS && is_shared ? dtype : LANE_DTYPE;
}

void ROW_GRAD_TASK(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_row_grad_work *work = context;
    const tr_row_grad_params *params = work->work.job->step->params;
    const tr_tiling *tiling = &work->work.tiling;
    group g = {.cursor = {.job = work->work.job, .lines = &work->lines},
               .function = params->function,
               .prefetches = work->work.streams || work->lines.is_across,
               .stored = stored_dtype(work->work.job->step->operand)};
    lay_out_scratch(&g, scratch);
    tr_block block;
    TR_FOR_BLOCKS (index, &block, tiling, begin, end) {
        tr_begin_group(&g.cursor, tiling, &block, 0, 0);
        differentiate_group(&g);
    }
}
