// The reductions that keep two floats for each line, on one lane type, exported as PAIR_LOOPS. For
// lines_<dtype>.c.
#pragma once

#include "backend/cpu/kernels/fold_pairs.h"
#include "backend/cpu/kernels/fold_pieces.h"
#include "backend/cpu/kernels/reduce.h"

static scalar *working_array(const tr_cursor *cursor, char *scratch, int index)
{
    return (scalar *)(scratch + index * tr_line_values_bytes(cursor->lines));
}

static char *working_buffer(const tr_cursor *cursor, char *scratch, int index)
{
    return (char *)working_array(cursor, scratch, TR_WORKING_ARRAYS) +
           index * tr_piece_bytes(cursor->lines);
}

static tr_dtype loadable_operand(const tr_cursor *cursor, int operand)
{
    return loadable(cursor->job->step->operand[operand].dtype);
}

// Fills in all but the operands after x.
static void fetch_pair_piece(const tr_cursor *cursor, tr_dtype dtype, char *scratch,
                             pair_piece *piece)
{
    piece->x =
        tr_fetch_piece(cursor, TR_REDUCED_IN, dtype, false, working_buffer(cursor, scratch, 0));
    piece->rows = cursor->rows;
    piece->cols = cursor->cols;
    piece->is_across = cursor->lines->is_across;
    piece->ahead =
        tr_bytes_ahead(cursor, piece->x, tr_next_piece_bytes(cursor, TR_REDUCED_IN, piece->x));
    piece->a = working_array(cursor, scratch, 0);
    piece->first = working_array(cursor, scratch, 1);
    piece->second = working_array(cursor, scratch, 2);
}

static void deliver_pairs(const tr_cursor *cursor, tr_totals totals)
{
    tr_deliver_values(cursor, TR_REDUCED_OUT, TR_F64, totals.values);
    tr_deliver_values(cursor, TR_REDUCED_SECOND, TR_F64, totals.seconds);
}

static void clear_pairs(const tr_cursor *cursor, tr_totals totals)
{
    memset(totals.values, 0, (size_t)cursor->count * sizeof(double));
    memset(totals.seconds, 0, (size_t)cursor->count * sizeof(double));
}

// Moments. The totals are the sum of squared deviations and the mean. Each piece is summed about
// the mean of those before it: however far that is from its own, the distance is part of the line's
// variance, so nothing cancels. The first piece is guided by its own first quarter.

// Takes in the sums of a piece of `points` elements, and leaves the new means as the next centres.
static void update_moments(tr_totals totals, const pair_piece *piece, scalar *restrict center,
                           int64_t count, int64_t points)
{
    double *restrict squares = totals.values;
    double *restrict mean = totals.seconds;
    *totals.points += points;
    double share = 1 / (double)*totals.points;
    for (int64_t i = 0; i < count; i++) {
        double shift = center[i] - mean[i];
        double offset = piece->second[i] + (double)points * shift;
        double square = piece->first[i] + shift * (piece->second[i] + offset);
        squares[i] += square - offset * (offset * share);
        mean[i] += offset * share;
        center[i] = (scalar)mean[i];
    }
}

static void guess_means(pair_piece piece, scalar *center, double *mean, int64_t count)
{
    int64_t *points = piece.is_across ? &piece.rows : &piece.cols;
    *points = tr_ceil_div(*points, 4);
    piece.ahead = 0;
    fold_deviations(&piece);
    for (int64_t line = 0; line < count; line++)
        mean[line] = center[line] = piece.second[line] / (scalar)*points;
}

static void reduce_moments(tr_cursor *cursor, int64_t pieces, tr_totals totals, char *scratch)
{
    scalar *center = working_array(cursor, scratch, 0);
    memset(center, 0, (size_t)tr_line_values_bytes(cursor->lines));
    clear_pairs(cursor, totals);
    *totals.points = 0;
    pair_piece piece = {0};
    for (int64_t i = 0; i < pieces; i++, tr_next_piece(cursor)) {
        fetch_pair_piece(cursor, loadable_operand(cursor, TR_REDUCED_IN), scratch, &piece);
        int64_t points = piece.is_across ? piece.rows : piece.cols;
        if (i == 0)
            guess_means(piece, center, totals.seconds, cursor->count);
        fold_deviations(&piece);
        update_moments(totals, &piece, center, cursor->count, points);
    }
}

static void merge_moments(const tr_cursor *cursor, tr_totals totals, tr_totals later)
{
    double *squares = totals.values;
    const double *more = later.values;
    double earlier = (double)*totals.points;
    *totals.points += *later.points;
    double share = (double)*later.points / (double)*totals.points;
    for (int64_t i = 0; i < cursor->count; i++) {
        double distance = later.seconds[i] - totals.seconds[i];
        squares[i] += more[i] + distance * share * distance * earlier;
        totals.seconds[i] += distance * share;
    }
}

static void finish_moments(const tr_cursor *cursor, tr_totals totals)
{
    const tr_reduce_params *reduce = cursor->job->step->params;
    double freedom = fmax((double)cursor->lines->length - reduce->correction, 0);
    double *values = totals.values;
    for (int64_t i = 0; i < cursor->count; i++) {
        double variance = (values[i] < 0 ? 0 : values[i]) / freedom;
        values[i] = reduce->reduction == TR_REDUCE_DEVIATION ? sqrt(variance) : variance;
        totals.seconds[i] = isinf(totals.seconds[i]) ? NAN : totals.seconds[i];
    }
    deliver_pairs(cursor, totals);
}

// Sums of products.

static pair_factor fetch_pair_factor(const tr_cursor *cursor, int operand, char *buffer)
{
    tr_rows rows = tr_fetch_piece(cursor, operand, LANE_DTYPE, true, buffer);
    if (!rows.repeats)
        return (pair_factor){rows.data, rows.stride, LANE_SIZE};
    // Backwards, since the values may be at the start of the buffer.
    for (int64_t row = rows.stride ? cursor->rows - 1 : 0; row >= 0; row--)
        ((lane *)buffer)[row] = lane_repeat(LANE_DTYPE, rows.data + row * rows.stride);
    return (pair_factor){buffer, rows.stride ? VEC_BYTES : 0, 0};
}

static void reduce_dot(tr_cursor *cursor, int64_t pieces, tr_totals totals, char *scratch)
{
    tr_dtype dtype = loadable_operand(cursor, TR_REDUCED_IN);
    if (dtype != loadable_operand(cursor, TR_REDUCED_OTHER))
        dtype = LANE_DTYPE;
    pair_piece piece;
    for (int64_t i = 0; i < pieces; i++, tr_next_piece(cursor)) {
        fetch_pair_piece(cursor, dtype, scratch, &piece);
        piece.other = tr_fetch_piece(cursor, TR_REDUCED_OTHER, dtype, false,
                                     working_buffer(cursor, scratch, 1));
        piece.center =
            fetch_pair_factor(cursor, TR_REDUCED_CENTER, working_buffer(cursor, scratch, 2));
        piece.scale =
            fetch_pair_factor(cursor, TR_REDUCED_SCALE, working_buffer(cursor, scratch, 3));
        fold_pair(PAIR_PRODUCTS, &piece);
        accumulate(TERM_VALUE, totals.values, piece.first, cursor->count, i == 0);
        accumulate(TERM_VALUE, totals.seconds, piece.second, cursor->count, i == 0);
    }
}

static void merge_dot(const tr_cursor *cursor, tr_totals totals, tr_totals later)
{
    for (int64_t i = 0; i < cursor->count; i++) {
        ((double *)totals.values)[i] += ((const double *)later.values)[i];
        totals.seconds[i] += later.seconds[i];
    }
}

// Log-sum-exp. The totals are the largest element and the sum of exp(x - largest), which means
// nothing unless the largest is finite.

static void raise_largest(double *largest, double *sum, double candidate)
{
    if (!EXCEEDS(candidate, *largest))
        return;
    *sum = isfinite(*largest) ? *sum * exp(*largest - candidate) : 0;
    *largest = candidate;
}

static void reduce_exponentials(tr_cursor *cursor, int64_t pieces, tr_totals totals, char *scratch)
{
    double *largest = totals.values;
    scalar *shift = working_array(cursor, scratch, 0);
    scalar *sums = working_array(cursor, scratch, 1);
    clear_pairs(cursor, totals);
    for (int64_t line = 0; line < cursor->count; line++)
        largest[line] = -INFINITY;
    for (int64_t i = 0; i < pieces; i++, tr_next_piece(cursor)) {
        fold_piece piece =
            piece_at(cursor, TR_REDUCED_IN,
                     tr_fetch_piece(cursor, TR_REDUCED_IN, loadable_operand(cursor, TR_REDUCED_IN),
                                    false, working_buffer(cursor, scratch, 0)));
        piece.other = tr_buffered_piece(cursor, LANE_DTYPE, working_buffer(cursor, scratch, 1));
        piece.a = piece.result = shift;
        fold(TERM_LARGEST, &piece);
        for (int64_t line = 0; line < cursor->count; line++) {
            raise_largest(largest + line, totals.seconds + line, shift[line]);
            shift[line] = (scalar)largest[line];
        }
        piece.result = sums;
        fold(TERM_EXP, &piece);
        accumulate(TERM_VALUE, totals.seconds, sums, cursor->count, false);
    }
}

static void merge_exponentials(const tr_cursor *cursor, tr_totals totals, tr_totals later)
{
    double *largest = totals.values;
    const double *more = later.values;
    for (int64_t i = 0; i < cursor->count; i++) {
        raise_largest(largest + i, totals.seconds + i, more[i]);
        if (isfinite(more[i]))
            totals.seconds[i] += later.seconds[i] * exp(more[i] - largest[i]);
    }
}

static void finish_exponentials(const tr_cursor *cursor, tr_totals totals)
{
    double *values = totals.values;
    for (int64_t i = 0; i < cursor->count; i++)
        values[i] += isfinite(values[i]) ? log(totals.seconds[i]) : 0;
    tr_deliver_values(cursor, TR_REDUCED_OUT, TR_F64, values);
}

const tr_pair_loops PAIR_LOOPS = {
    .moments = {reduce_moments, merge_moments, finish_moments},
    .dot = {reduce_dot, merge_dot, deliver_pairs},
    .log_sum_exp = {reduce_exponentials, merge_exponentials, finish_exponentials},
};
