// The row step on one float lane type, exported as ROW_TASK. For lines_<dtype>.c.
//
// A group of lines gets one or two passes for its statistics and one that writes the output. Only
// the first reads from memory, unless a line outgrows the cache.
#pragma once

#include "backend/cpu/kernels/row_passes.h"

enum { PREFETCHED_GROUP = 16 << 10 }; // elements; a larger group would evict itself
enum { FLAT_RATIO = 8 };              // of a line's mean to its standard deviation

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
    g->adds = g->input == TR_ROW_SUM;
    if (is_centered && LANE_SIZE == 4 && g->cursor.lines->pieces.blocks > 1)
        measure_lines(g); // it needs totals that are wider than the lane
    else if (is_centered)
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
    g->adds = false;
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
    TR_FOR_BLOCKS (index, &block, tiling, begin, end) {
        tr_begin_group(&g.cursor, tiling, &block, 0, 0);
        g.x.data = NULL;
        if (tr_row_is_norm(g.row->function))
            normalise_group(&g);
        else
            softmax_group(&g);
    }
    vec_fence(g.streams);
}
