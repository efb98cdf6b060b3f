// The reduce loops of one lane type, exported as REDUCE_LOOPS. For lines_<dtype>.c.
#pragma once

#include "backend/cpu/kernels/fold_loops.h"
#include "backend/cpu/kernels/reduce.h"

static term term_of_norm(double order)
{
    if (isinf(order))
        return TERM_LARGEST_MAGNITUDE;
    if (order == 0)
        return TERM_NONZERO;
    return order == 1 ? TERM_MAGNITUDE : order == 2 ? TERM_SQUARE : TERM_POWER;
}

static term term_of(const tr_reduce_params *reduce)
{
    switch (reduce->reduction) {
    case TR_REDUCE_NORM:
    case TR_REDUCE_DISTANCE:
        return term_of_norm(reduce->order);
    case TR_REDUCE_NANSUM:
        return TERM_NUMBER;
    case TR_REDUCE_PRODUCT:
        return TERM_FACTOR;
    default:
        return tr_finds_extreme(reduce->reduction) ? TERM_LARGEST : TERM_VALUE;
    }
}

// The smallest is found as the largest of the values in reverse order.
static bool is_reversed(const tr_reduce_params *reduce)
{
    return tr_finds_smallest(reduce->reduction) ||
           (tr_is_norm(reduce->reduction) && reduce->order == -INFINITY);
}

// The piece as the reduction's dtype, and then as one that the lane can load.
static tr_rows fetch_terms(const tr_cursor *cursor, tr_dtype dtype, char *buffers)
{
    if (dtype == cursor->job->step->operand[TR_REDUCED_IN].dtype || dtype == loadable(dtype))
        return tr_fetch_piece(cursor, TR_REDUCED_IN, loadable(dtype), false, buffers);
    tr_rows cast = tr_fetch_piece(cursor, TR_REDUCED_IN, dtype, false, buffers);
    tr_rows terms = tr_buffered_piece(cursor, LANE_DTYPE, buffers + tr_piece_bytes(cursor->lines));
    tr_convert_rows(&terms, &cast, cursor->rows, cursor->cols, false);
    return terms;
}

// in - other, in `dtype`, which the lane can load.
static tr_rows fetch_differences(const tr_cursor *cursor, tr_dtype dtype, char *buffers)
{
    int64_t buffer = tr_piece_bytes(cursor->lines);
    tr_rows rows[] = {tr_buffered_piece(cursor, dtype, buffers),
                      tr_fetch_piece(cursor, TR_REDUCED_IN, dtype, true, buffers + buffer),
                      tr_fetch_piece(cursor, TR_REDUCED_OTHER, dtype, true, buffers + 2 * buffer)};
    tr_map_rows(TR_FN_sub, dtype, rows, cursor->rows, cursor->cols, false);
    return rows[0];
}

// Given the largest values of a piece, looks for their places if any is the largest so far.
static void find_places(const tr_cursor *cursor, fold_piece piece, tr_totals totals, scalar *left,
                        bool is_first)
{
    const wide *best = totals.values;
    const scalar *largest = piece.result;
    int64_t count = cursor->count;
    int64_t is_needed = is_first;
    for (int64_t i = 0; !is_first && i < count; i++)
        is_needed |= exceeds(largest[i], best[i]);
    if (!is_needed)
        return;
    piece.a = largest;
    piece.result = left;
    piece.ahead[0] = 0;
    fold(TERM_MATCH, &piece);
    int64_t end = cursor->piece.origin[0] + cursor->piece.extent[0];
    int64_t *restrict places = totals.places;
    for (int64_t i = 0; i < count; i++) {
        int64_t is_taken = -(int64_t)(is_first | exceeds(largest[i], best[i]));
        places[i] = ((end - (int32_t)left[i]) & is_taken) | (places[i] & ~is_taken);
    }
}

static void reduce_pieces(tr_cursor *cursor, int64_t pieces, tr_totals totals, char *scratch)
{
    const tr_reduce_params *reduce = cursor->job->step->params;
    int64_t array = tr_line_values_bytes(cursor->lines);
    char *buffers = scratch + TR_WORKING_ARRAYS * array;
    term t = term_of(reduce);
    fold_piece piece = {.is_across = cursor->lines->is_across,
                        .order = t == TERM_POWER ? (scalar)reduce->order : 0,
                        .flip = is_reversed(reduce) ? REVERSAL : 0,
                        .result = (scalar *)scratch};
    for (int64_t i = 0; i < pieces; i++, tr_next_piece(cursor)) {
        piece.x = reduce->reduction == TR_REDUCE_DISTANCE
                      ? fetch_differences(cursor, reduce->dtype, buffers)
                      : fetch_terms(cursor, reduce->dtype, buffers);
        piece.rows = cursor->rows;
        piece.cols = cursor->cols;
        piece.ahead[0] = tr_bytes_ahead(cursor, piece.x);
        fold(t, &piece);
        if (tr_finds_place(reduce->reduction))
            find_places(cursor, piece, totals, (scalar *)(scratch + array), i == 0);
        accumulate(t, totals.values, piece.result, cursor->count, i == 0);
    }
}

static void merge_totals(const tr_cursor *cursor, tr_totals totals, tr_totals later)
{
    const tr_reduce_params *reduce = cursor->job->step->params;
    term t = term_of(reduce);
    wide *values = totals.values;
    const wide *more = later.values;
    int64_t count = cursor->count;
    for (int64_t i = 0; tr_finds_place(reduce->reduction) && i < count; i++)
        totals.places[i] = exceeds(more[i], values[i]) ? later.places[i] : totals.places[i];
    for (int64_t i = 0; i < count; i++)
        values[i] = combine_wide(t, values[i], more[i]);
}

#ifdef TR_LANE_FLOAT
static void take_roots(double *values, int64_t count, const tr_reduce_params *reduce)
{
    term t = term_of(reduce);
    for (int64_t i = 0; t == TERM_SQUARE && i < count; i++)
        values[i] = sqrt(values[i]);
    for (int64_t i = 0; t == TERM_POWER && i < count; i++)
        values[i] = pow(values[i], 1 / reduce->order);
}
#endif

static void finish_lines(const tr_cursor *cursor, tr_totals totals)
{
    const tr_reduce_params *reduce = cursor->job->step->params;
    wide *values = totals.values;
    for (int64_t i = 0; is_reversed(reduce) && i < cursor->count; i++)
        values[i] = REVERSED(values[i]);
    if (tr_finds_place(reduce->reduction)) {
        tr_deliver_values(cursor, TR_REDUCED_OUT, TR_I64, totals.places);
        tr_deliver_values(cursor, TR_REDUCED_SECOND, WIDE_DTYPE, values);
        return;
    }
#ifdef TR_LANE_FLOAT
    double length = (double)cursor->lines->length;
    for (int64_t i = 0; reduce->reduction == TR_REDUCE_MEAN && i < cursor->count; i++)
        values[i] /= length;
    take_roots(values, cursor->count, reduce);
#endif
    tr_deliver_values(cursor, TR_REDUCED_OUT, WIDE_DTYPE, values);
}

const tr_reduce_loops REDUCE_LOOPS = {reduce_pieces, merge_totals, finish_lines};
