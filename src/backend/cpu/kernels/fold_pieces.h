// Folding the cursor's pieces, and combining what they come to, on one lane type.
#pragma once

#include "backend/cpu/kernels/float_bits.h"
#include "backend/cpu/kernels/fold_loops.h"

// What the pieces of a line are combined in.
#ifdef TR_LANE_FLOAT
typedef double wide;
#define WIDE_DTYPE TR_F64
#else
typedef scalar wide;
#define WIDE_DTYPE LANE_DTYPE
#endif

// Whether `later` replaces `so_far` as the largest. The first NaN stays.
#define EXCEEDS(later, so_far) (!((later) <= (so_far)) & !IS_NAN(so_far))

TR_INLINE wide combine_wide(term t, wide so_far, wide later)
{
    if (is_added(t))
        return so_far + later;
    return t == TERM_FACTOR ? so_far * later : EXCEEDS(later, so_far) ? later : so_far;
}

// Takes one piece's results into the totals of its lines.
static inline void accumulate(term t, wide *restrict totals, const scalar *restrict results,
                              int64_t count, bool is_first)
{
    for (int64_t i = 0; is_first && i < count; i++)
        totals[i] = results[i];
    for (int64_t i = 0; !is_first && i < count; i++)
        totals[i] = combine_wide(t, totals[i], results[i]);
}

// The dtype in which the lane reads values of `dtype`.
static inline tr_dtype loadable(tr_dtype dtype)
{
    if (lane_is(TR_F64) && tr_compute_dtype(dtype) == TR_F32)
        return TR_F32;
    bool widens =
        (lane_is(TR_F32) && tr_dtype_in(dtype, TR_HALVES)) || (lane_is(TR_I64) && dtype == TR_I32);
    return widens ? dtype : LANE_DTYPE;
}

// The cursor's piece, where `x` is that of `operand`.
static inline fold_piece piece_at(const tr_cursor *cursor, int operand, tr_rows x)
{
    fold_piece p; // set member by member, since clearing it takes as long as a short row
    p.x = p.other = x;
    p.rows = cursor->rows;
    p.cols = cursor->cols;
    p.is_across = cursor->lines->is_across;
    p.is_in_fours = tr_goes_in_fours(cursor->lines);
    p.a = p.b = p.result = NULL;
    p.order = p.flip = 0;
    p.next = tr_next_piece_bytes(cursor, operand, x);
    p.ahead[0] = tr_bytes_ahead(cursor, x, p.next);
    p.ahead[1] = 0;
    return p;
}

// If it pays, cuts the rows down to a few elements that have the same extremes.
static inline void keep_candidates(fold_piece *p, char *buffer)
{
    if (!lane_is(TR_F32) || p->is_across || !tr_suits_bit_search(p->x.dtype, p->cols))
        return;
    p->x = tr_pick_candidates(p->x, p->rows, p->cols, p->next, buffer);
    p->cols = TR_CANDIDATE_BYTES / stored_size(p->x.dtype);
    p->ahead[0] = p->next = 0;
}
