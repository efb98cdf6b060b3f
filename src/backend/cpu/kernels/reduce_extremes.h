// The reductions that pick an element of each line, on one lane type, exported as EXTREME_LOOPS.
// For lines_<dtype>.c. The smallest is found as the largest of the values in reverse order.
#pragma once

#include "backend/cpu/kernels/fold_pieces.h"
#include "backend/cpu/kernels/reduce.h"

static tr_reduction reduction_at(const tr_cursor *cursor)
{
    const tr_reduce_params *reduce = cursor->job->step->params;
    return reduce->reduction;
}

static void keep_larger(scalar *restrict so_far, const scalar *restrict later, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        so_far[i] = EXCEEDS(later[i], so_far[i]) ? later[i] : so_far[i];
}

// How far from the end of a long row its largest value first stands; 0 if that is a zero or NaN,
// which other bits can match.
static scalar find_by_bits(const fold_piece *p, int64_t row)
{
    scalar largest = flipped(lane_of(p->a[row]), p->flip)[0];
    char bits[sizeof largest];
    if (largest == 0 || IS_NAN(largest))
        return 0;
    scalar_store(p->x.dtype, bits, largest);
    return (scalar)(p->cols - tr_find_bits(p->x.data + row * p->x.stride, p->cols, bits,
                                           stored_size(p->x.dtype)));
}

static void match_largest(fold_piece *p)
{
    bool is_found = lane_is(TR_F32) && !p->is_across && tr_suits_bit_search(p->x.dtype, p->cols);
    for (int64_t row = 0; is_found && row < p->rows; row++) {
        p->result[row] = find_by_bits(p, row);
        is_found = p->result[row] != 0;
    }
    p->ahead[0] = 0;
    if (!is_found)
        fold(TERM_MATCH, p);
}

// Given the largest values of a piece, looks for their places if any is the largest so far.
static void find_places(const tr_cursor *cursor, fold_piece piece, tr_totals totals, scalar *left,
                        bool is_first)
{
    const scalar *best = totals.values;
    const scalar *largest = piece.result;
    int64_t count = cursor->count;
    int is_needed = is_first;
    for (int64_t i = 0; !is_first && i < count; i++)
        is_needed |= EXCEEDS(largest[i], best[i]);
    if (!is_needed)
        return;
    piece.a = largest;
    piece.result = left;
    match_largest(&piece);
    int64_t end = cursor->piece.origin[0] + cursor->piece.extent[0];
    int64_t *restrict places = totals.places;
    for (int64_t i = 0; is_first && i < count; i++)
        places[i] = end - (int32_t)left[i];
    for (int64_t i = 0; !is_first && i < count; i++) {
        int64_t is_taken = -(int64_t)EXCEEDS(largest[i], best[i]);
        places[i] = ((end - (int32_t)left[i]) & is_taken) | (places[i] & ~is_taken);
    }
}

static void reduce_extremes(tr_cursor *cursor, int64_t pieces, tr_totals totals, char *scratch)
{
    const tr_reduce_params *reduce = cursor->job->step->params;
    int64_t array = tr_line_values_bytes(cursor->lines);
    char *buffers = scratch + TR_WORKING_ARRAYS * array;
    scalar *so_far[] = {totals.values, (scalar *)totals.seconds};
    for (int64_t i = 0; i < pieces; i++, tr_next_piece(cursor)) {
        fold_piece piece =
            piece_at(cursor, TR_REDUCED_IN,
                     tr_fetch_terms(cursor, reduce->dtype, loadable(reduce->dtype), buffers));
        fold_piece few = piece;
        keep_candidates(&few, buffers + 2 * tr_piece_bytes(cursor->lines));
        for (int k = 0; k <= (reduce->reduction == TR_REDUCE_RANGE); k++) {
            piece.flip = few.flip = k == 0 && tr_finds_smallest(reduce->reduction) ? REVERSAL : 0;
            piece.result = few.result = i == 0 ? so_far[k] : (scalar *)scratch;
            fold(TERM_LARGEST, &few);
            if (tr_finds_place(reduce->reduction))
                find_places(cursor, piece, totals, (scalar *)(scratch + array), i == 0);
            if (i > 0)
                keep_larger(so_far[k], few.result, cursor->count);
        }
    }
}

static void merge_extremes(const tr_cursor *cursor, tr_totals totals, tr_totals later)
{
    const scalar *values = totals.values;
    const scalar *more = later.values;
    int64_t count = cursor->count;
    for (int64_t i = 0; tr_finds_place(reduction_at(cursor)) && i < count; i++)
        totals.places[i] = EXCEEDS(more[i], values[i]) ? later.places[i] : totals.places[i];
    keep_larger(totals.values, more, count);
    if (reduction_at(cursor) == TR_REDUCE_RANGE)
        keep_larger((scalar *)totals.seconds, (const scalar *)later.seconds, count);
}

static void finish_extremes(const tr_cursor *cursor, tr_totals totals)
{
    tr_reduction reduction = reduction_at(cursor);
    scalar *values = totals.values;
    for (int64_t i = 0, count = cursor->count; tr_finds_smallest(reduction) && i < count; i++)
        values[i] = REVERSED(values[i]);
    if (tr_finds_place(reduction))
        tr_deliver_values(cursor, TR_REDUCED_OUT, TR_I64, totals.places);
    if (reduction == TR_REDUCE_RANGE)
        tr_deliver_values(cursor, TR_REDUCED_SECOND, LANE_DTYPE, totals.seconds);
    tr_deliver_values(cursor, tr_finds_place(reduction) ? TR_REDUCED_SECOND : TR_REDUCED_OUT,
                      LANE_DTYPE, values);
}

const tr_reduce_loops EXTREME_LOOPS = {reduce_extremes, merge_extremes, finish_extremes};
