// The row grad step on one float lane type, exported as ROW_GRAD_TASK. For row_grad_<dtype>.c.
//
// A group of lines gets a pass for its sums and one that writes the output. Only the first reads
// from memory, unless a line outgrows the cache.
#pragma once

#include "backend/cpu/kernels/lane_math.h"
#include "backend/cpu/kernels/matrix.h"
#include "backend/cpu/kernels/pieces.h"
#include "backend/cpu/kernels/row_grad.h"

// A piece, in the lane's dtype. Rows narrower than a vector have room for one, and so has each
// array.
typedef struct {
    tr_rows out, grad, in, weight;
    int64_t rows, cols;
    scalar *center, *scale, *sum, *dot; // a value for each line
} piece;

// Constants, so that each use is compiled on its own.
typedef struct {
    tr_row_grad_function function;
    bool is_across;
} form;

// A vector of each: of g and x as the step defines them, or of their lines' sums of g and of g * x.
typedef struct {
    lane g, x;
} terms;

TR_INLINE lane load_at(const tr_rows *rows, int64_t row, int64_t col)
{
    return lane_load(LANE_DTYPE, rows->data + row * rows->stride + col * LANE_SIZE);
}

TR_INLINE lane of_lines(form f, const scalar *values, int64_t row, int64_t col)
{
    return f.is_across ? lane_load(LANE_DTYPE, (const char *)(values + col)) : lane_of(values[row]);
}

TR_INLINE terms terms_at(form f, const piece *p, int64_t row, int64_t col)
{
    terms t = {load_at(&p->grad, row, col), load_at(&p->in, row, col)};
    if (f.function != TR_ROW_GRAD_NORM)
        return t;
    t.g *= p->weight.repeats ? lane_repeat(LANE_DTYPE, p->weight.data + row * p->weight.stride)
                             : load_at(&p->weight, row, col);
    t.x = (t.x - of_lines(f, p->center, row, col)) * of_lines(f, p->scale, row, col);
    return t;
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

TR_INLINE void sum_row(form f, const piece *p, int64_t row)
{
    terms even = {lane_of(0), lane_of(0)};
    terms odd = even;
    int64_t col = 0;
    for (; col + 2 * LANES <= p->cols; col += 2 * LANES) {
        vec_prefetch(p->grad.data + row * p->grad.stride, col * LANE_SIZE + PREFETCH_DISTANCE);
        vec_prefetch(p->in.data + row * p->in.stride, col * LANE_SIZE + PREFETCH_DISTANCE);
        even = add_terms(even, terms_at(f, p, row, col));
        odd = add_terms(odd, terms_at(f, p, row, col + LANES));
    }
    for (; col < p->cols; col += LANES) {
        const int64_t start = tr_min64(col, last_vector(p));
        const lane place = (lane){EACH_SCALAR(PLACE)};
        const lane_mask is_new =
            (place >= (scalar)(col - start)) & (place < (scalar)(p->cols - start));
        const terms t = terms_at(f, p, row, start);
        even = add_terms(even,
                         (terms){(lane)((lane_mask)t.g & is_new), (lane)((lane_mask)t.x & is_new)});
    }
    const terms all = {even.g + odd.g, even.x + odd.x};
    scalar sum = 0;
    scalar dot = 0;
    for (int i = 0; i < LANES; i++) {
        sum += all.g[i];
        dot += all.x[i];
    }
    p->sum[row] = sum;
    p->dot[row] = dot;
}

TR_INLINE void sum_columns(form f, const piece *p, int64_t col)
{
    terms all = {lane_of(0), lane_of(0)};
    for (int64_t row = 0; row < p->rows; row++)
        all = add_terms(all, terms_at(f, p, row, col));
    lane_store(LANE_DTYPE, (char *)(p->sum + col), all.g, false);
    lane_store(LANE_DTYPE, (char *)(p->dot + col), all.x, false);
}

// For a norm, the sums have become means.
TR_INLINE void emit_vector(form f, const piece *p, int64_t row, int64_t col)
{
    const terms t = terms_at(f, p, row, col);
    const terms all = {of_lines(f, p->sum, row, col), of_lines(f, p->dot, row, col)};
    lane result;
    if (f.function == TR_ROW_GRAD_SOFTMAX)
        result = t.x * (t.g - all.x);
    else if (f.function == TR_ROW_GRAD_LOG_SOFTMAX)
        result = lane_fma(lane_exp(t.x), -all.g, t.g);
    else
        result = of_lines(f, p->scale, row, col) * lane_fma(t.x, -all.x, t.g - all.g);
    lane_store(LANE_DTYPE, p->out.data + row * p->out.stride + col * LANE_SIZE, result, false);
}

TR_INLINE void pass_as(form f, const piece *shared, bool emits)
{
    const piece p = *shared; // a copy, which no store can change
    const int64_t last = last_vector(&p);
    for (int64_t row = 0; emits && row < p.rows; row++)
        for (int64_t col = 0; col < p.cols; col += LANES)
            emit_vector(f, &p, row, tr_min64(col, last));
    for (int64_t row = 0; !emits && !f.is_across && row < p.rows; row++)
        sum_row(f, &p, row);
    for (int64_t col = 0; !emits && f.is_across && col < p.cols; col += LANES)
        sum_columns(f, &p, tr_min64(col, last));
}

TR_INLINE void pass_of(tr_row_grad_function function, bool is_across, const piece *p, bool emits)
{
    if (is_across)
        pass_as((form){function, true}, p, emits);
    else
        pass_as((form){function, false}, p, emits);
}

typedef struct {
    tr_cursor cursor;
    tr_row_grad_function function;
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
    const tr_cursor *cursor = &g->cursor;
    piece *p = &g->piece;
    p->rows = cursor->rows;
    p->cols = cursor->cols;
    p->grad = tr_fetch_piece(cursor, TR_ROW_GRAD_GRAD, LANE_DTYPE, false, g->buffer[0]);
    p->in = tr_fetch_piece(cursor, TR_ROW_GRAD_IN, LANE_DTYPE, false, g->buffer[1]);
    p->weight = has_operand(g, TR_ROW_GRAD_WEIGHT)
                    ? tr_fetch_piece(cursor, TR_ROW_GRAD_WEIGHT, LANE_DTYPE, true, g->buffer[2])
                    : (tr_rows){(char *)&one, 0, LANE_DTYPE, true};
}

// Zeros for an absent operand.
static void fetch_values(const group *g, int operand, scalar *values)
{
    const tr_cursor *cursor = &g->cursor;
    const tr_matrix from = {cursor->job->data[operand], cursor->offset[operand], 0,
                            cursor->between[operand], cursor->job->step->operand[operand].dtype};
    if (has_operand(g, operand))
        tr_fetch_matrix(&(tr_rows){(char *)values, 0, LANE_DTYPE, false}, &from, 1, cursor->count);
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
        g->piece.out = tr_place_piece(cursor, TR_ROW_GRAD_OUT, LANE_DTYPE, g->buffer[3]);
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

void ROW_GRAD_TASK(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_row_grad_work *work = context;
    const tr_row_grad_params *params = work->work.job->step->params;
    const tr_tiling *tiling = &work->work.tiling;
    group g = {.cursor = {.job = work->work.job, .lines = &work->lines},
               .function = params->function};
    lay_out_scratch(&g, scratch);
    tr_block block;
    tr_block_at(tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(tiling, &block)) {
        tr_begin_group(&g.cursor, tiling, &block, 0, 0);
        differentiate_group(&g);
    }
}
