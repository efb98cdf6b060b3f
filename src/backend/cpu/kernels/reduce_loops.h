// The sums, products and norms of one lane type, exported as REDUCE_LOOPS. For lines_<dtype>.c.
#pragma once

#include "backend/cpu/kernels/fold_pieces.h"
#include "backend/cpu/kernels/reduce.h"

enum { MOST_MULTIPLIED_ORDER = 8 };

static term term_of_norm(double order, tr_dtype dtype)
{
    if (isinf(order))
        return TERM_LARGEST_MAGNITUDE;
    if (order == 0)
        return TERM_NONZERO;
    if (order == 1 || order == 2)
        return order == 1 ? TERM_MAGNITUDE : TERM_SQUARE;
    if (fabs(order) <= MOST_MULTIPLIED_ORDER && 2 * order == (int)(2 * order))
        return TERM_SMALL_POWER;
    return dtype == TR_F64 ? TERM_POWER : TERM_ROUGH_POWER;
}

static term term_of(const tr_reduce_params *reduce)
{
    switch (reduce->reduction) {
    case TR_REDUCE_NORM:
        return term_of_norm(reduce->order, reduce->dtype);
    case TR_REDUCE_NANSUM:
        return TERM_NUMBER;
    case TR_REDUCE_PRODUCT:
        return TERM_FACTOR;
    default:
        return TERM_VALUE;
    }
}

// The smallest is found as the largest of the values in reverse order.
static bool is_reversed(const tr_reduce_params *reduce)
{
    return reduce->reduction == TR_REDUCE_NORM && reduce->order == -INFINITY;
}

enum { WOVEN_POINTS = 16 };

// A few lines that take turns are folded as many columns, and then those of each line together.
static void fold_woven(term t, fold_piece piece, tr_rows x, scalar *columns)
{
    fold_piece woven = piece;
    woven.x = x;
    woven.rows = piece.cols / WOVEN_POINTS;
    woven.cols = piece.rows * WOVEN_POINTS;
    woven.is_across = true;
    woven.ahead[0] = woven.rows * x.stride;
    woven.result = columns;
    fold(t, &woven);
    fold(is_added(t)        ? TERM_VALUE
         : t == TERM_FACTOR ? TERM_FACTOR
                            : TERM_LARGEST,
         &(fold_piece){.x = {(char *)columns, piece.rows * LANE_SIZE, LANE_DTYPE, false},
                       .rows = WOVEN_POINTS,
                       .cols = piece.rows,
                       .is_across = true,
                       .result = piece.result});
}

static void fold_terms(const tr_cursor *cursor, term t, scalar *result, char *buffers)
{
    const tr_reduce_params *reduce = cursor->job->step->params;
    bool is_direct = t == TERM_FACTOR && tr_dtype_in(reduce->dtype, TR_HALVES);
    tr_dtype loaded = is_direct ? reduce->dtype : loadable(reduce->dtype);
    tr_rows x;
    bool is_woven = loaded == reduce->dtype && cursor->count > 1 && cursor->cols > WOVEN_POINTS &&
                    tr_find_woven_piece(cursor, TR_REDUCED_IN, loaded, WOVEN_POINTS, &x);
    if (!is_woven)
        x = tr_fetch_terms(cursor, reduce->dtype, loaded, buffers);
    fold_piece piece = piece_at(cursor, TR_REDUCED_IN, x);
    piece.order = is_power(t) ? (scalar)reduce->order : 0;
    piece.flip = is_reversed(reduce) ? REVERSAL : 0;
    piece.result = result;
    if (is_woven) {
        fold_woven(t, piece, x, (scalar *)buffers);
        return;
    }
    if (t == TERM_LARGEST_MAGNITUDE && !is_reversed(reduce))
        keep_candidates(&piece, buffers + 2 * tr_piece_bytes(cursor->lines));
    fold(t, &piece);
}

static void reduce_pieces(tr_cursor *cursor, int64_t pieces, tr_totals totals, char *scratch)
{
    char *buffers = scratch + TR_WORKING_ARRAYS * tr_line_values_bytes(cursor->lines);
    term t = term_of(cursor->job->step->params);
    for (int64_t i = 0; i < pieces; i++, tr_next_piece(cursor)) {
        fold_terms(cursor, t, (scalar *)scratch, buffers);
        accumulate(t, totals.values, (scalar *)scratch, cursor->count, i == 0);
    }
}

static void merge_totals(const tr_cursor *cursor, tr_totals totals, tr_totals later)
{
    const tr_reduce_params *reduce = cursor->job->step->params;
    term t = term_of(reduce);
    wide *values = totals.values;
    const wide *more = later.values;
    int64_t count = cursor->count;
    for (int64_t i = 0; i < count; i++)
        values[i] = combine_wide(t, values[i], more[i]);
}

#ifdef TR_LANE_FLOAT
static void take_roots(double *values, int64_t count, const tr_reduce_params *reduce)
{
    term t = term_of(reduce);
    for (int64_t i = 0; t == TERM_SQUARE && i < count; i++)
        values[i] = sqrt(values[i]);
    for (int64_t i = 0; is_power(t) && i < count; i++)
        values[i] = pow(values[i], 1 / reduce->order);
}
#endif

static void finish_lines(const tr_cursor *cursor, tr_totals totals)
{
    const tr_reduce_params *reduce = cursor->job->step->params;
    wide *values = totals.values;
    for (int64_t i = 0; is_reversed(reduce) && i < cursor->count; i++)
        values[i] = REVERSED(values[i]);
#ifdef TR_LANE_FLOAT
    double length = (double)cursor->lines->length;
    for (int64_t i = 0; reduce->reduction == TR_REDUCE_MEAN && i < cursor->count; i++)
        values[i] /= length;
    take_roots(values, cursor->count, reduce);
#endif
    tr_deliver_values(cursor, TR_REDUCED_OUT, WIDE_DTYPE, values);
}

const tr_reduce_loops REDUCE_LOOPS = {reduce_pieces, merge_totals, finish_lines};
