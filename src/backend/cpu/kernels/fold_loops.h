// Folding a piece of a group of lines into one value for each line, on one lane type.
#pragma once

#include "backend/cpu/kernels/fold_terms.h"

TR_INLINE bool reads_a(term t)
{
    return t == TERM_OFFSET || t == TERM_DEVIATION || t == TERM_EXP || t == TERM_LOSS ||
           t == TERM_MATCH;
}

#if defined(TR_LANE_FLOAT) && LANE_SIZE == 4
#define EXP_STRIDE (2 * LANES)

// Most of a row of TERM_EXP; returns the columns done. The formula is too long for the processor
// to overlap one vector's with the next by itself, so each turn loads for the turn after it and
// stores for the one before.
TR_INLINE int64_t add_exponentials(fold_form form, const fold_piece *p, int64_t row, lane a,
                                   lane *sum)
{
    const int64_t size = stored_size(form.dtype);
    const char *x = p->x.data + row * p->x.stride;
    char *kept = p->other.data + row * p->other.stride;
    lane done = lane_exp_bounded(lane_load(form.dtype, x) - a);
    lane next = lane_load(form.dtype, x + LANES * size) - a;
    int64_t col = 0;
    for (; col + 2 * EXP_STRIDE <= p->cols; col += EXP_STRIDE) {
        vec_prefetch(x + col * size, p->ahead[0]);
        vec_prefetch(x + col * size, p->ahead[1]);
#pragma GCC unroll 2
        for (int64_t at = col; at < col + EXP_STRIDE; at += LANES) {
            lane later = lane_load(form.dtype, x + (at + 2 * LANES) * size) - a;
            lane_store(LANE_DTYPE, kept + at * LANE_SIZE, done, false);
            *sum += done;
            done = lane_exp_bounded(next);
            next = later;
        }
    }
    lane last = lane_exp_bounded(next);
    lane_store(LANE_DTYPE, kept + col * LANE_SIZE, done, false);
    lane_store(LANE_DTYPE, kept + (col + LANES) * LANE_SIZE, last, false);
    *sum += done + last;
    return col + EXP_STRIDE;
}
#endif

enum { LONG_ROW = 128 };

// Most of a row of a term that needs no fold_place; returns the columns done. A vector widened from
// f32 is only half a vector of memory, so keeping up with the cache takes twice the chains.
TR_INLINE int64_t add_long_row(fold_form form, const fold_piece *p, int64_t row, lane *chain)
{
    const int64_t half = MOST_CHAINS * LANES;
    const fold_place nowhere = {0};
    lane second[MOST_CHAINS] = {0};
    int64_t col = 0;
    for (; col + 2 * half <= p->cols; col += 2 * half) {
        prefetch_beside(form, p, row, col);
        prefetch_beside(form, p, row, col + half);
#pragma GCC unroll 4
        for (int k = 0; k < MOST_CHAINS; k++) {
            chain[k] = fold_in(form, p, row, col + k * LANES, nowhere, chain[k]);
            second[k] = fold_in(form, p, row, col + half + k * LANES, nowhere, second[k]);
        }
    }
    for (int k = 0; k < MOST_CHAINS; k++)
        chain[k] += second[k];
    return col;
}

TR_INLINE scalar fold_row(fold_form form, const fold_piece *p, int64_t row)
{
    const lane places = {EACH_SCALAR(ITSELF)};
    fold_place at = {lane_of(reads_a(form.term) ? p->a[row] : 0),
                     lane_of(form.term == TERM_LOSS ? p->b[row] : 0),
                     lane_of((scalar)p->cols) - places};
    lane chain[MOST_CHAINS];
    for (int k = 0; k < form.chains; k++)
        chain[k] = neutral(form.term);
    int64_t col = 0;
#if defined(TR_LANE_FLOAT) && LANE_SIZE == 4
    if (form.term == TERM_EXP && p->cols >= 2 * EXP_STRIDE)
        col = add_exponentials(form, p, row, at.a, chain);
#endif
    if (VEC_IS_CURRENT && lane_is(TR_F64) && form.dtype == TR_F32 &&
        (form.term == TERM_VALUE || form.term == TERM_SQUARE) && p->cols >= LONG_ROW)
        col = add_long_row(form, p, row, chain);
    for (; col + form.chains * LANES <= p->cols; col += form.chains * LANES) {
        prefetch_beside(form, p, row, col);
#pragma GCC unroll 4
        for (int k = 0; k < form.chains; k++, at.left -= (scalar)LANES)
            chain[k] = fold_in(form, p, row, col + k * LANES, at, chain[k]);
    }
    lane total = chain[0];
    if (form.chains == MOST_CHAINS)
        total = combine(form.term, combine(form.term, total, chain[1]),
                        combine(form.term, chain[2], chain[3]));
#pragma GCC unroll 1
    for (; col < p->cols; col += LANES) {
        int64_t first = vector_start(col, p->cols);
        at.left = lane_of((scalar)(p->cols - first)) - places;
        total =
            lane_select(places_from(col, p->cols), fold_in(form, p, row, first, at, total), total);
    }
    return combine_within(form.term, total);
}

TR_INLINE void fold_strip(fold_form form, const fold_piece *p, int64_t col, int vectors)
{
    lane chain[MOST_CHAINS];
    fold_place at[MOST_CHAINS];
    for (int k = 0; k < vectors; k++) {
        chain[k] = neutral(form.term);
        at[k].a = reads_a(form.term) ? lane_load(LANE_DTYPE, (const char *)(p->a + col + k * LANES))
                                     : lane_of(0);
        at[k].b = form.term == TERM_LOSS
                      ? lane_load(LANE_DTYPE, (const char *)(p->b + col + k * LANES))
                      : lane_of(0);
    }
    lane left = lane_of((scalar)p->rows);
    for (int64_t row = 0; row < p->rows; row++, left -= 1) {
        if (vectors == form.chains)
            prefetch_beside(form, p, row, col);
#pragma GCC unroll 4
        for (int k = 0; k < vectors; k++) {
            at[k].left = left;
            chain[k] = fold_in(form, p, row, col + k * LANES, at[k], chain[k]);
        }
    }
    for (int k = 0; k < vectors; k++)
        lane_store(LANE_DTYPE, (char *)(p->result + col + k * LANES), chain[k], false);
}

TR_INLINE void fold_as(fold_form form, const fold_piece *shared)
{
    const fold_piece p = *shared; // a copy, which no store can change
    if (!p.is_across) {
        for (int64_t row = 0; row < p.rows; row++)
            p.result[row] = fold_row(form, &p, row);
        return;
    }
    int64_t col = 0;
    for (; form.chains > 1 && col + form.chains * LANES <= p.cols; col += form.chains * LANES)
        fold_strip(form, &p, col, form.chains);
    for (; col < p.cols; col += LANES)
        fold_strip(form, &p, vector_start(col, p.cols), 1);
}

// A loop for each dtype that the lane can load.
TR_INLINE void fold_fast(term t, const fold_piece *p)
{
    const tr_dtype own = LANE_DTYPE;
    if (lane_is(TR_F32) && p->x.dtype == TR_F16)
        fold_as((fold_form){t, TR_F16, MOST_CHAINS}, p);
    else if (lane_is(TR_F32) && p->x.dtype == TR_BF16)
        fold_as((fold_form){t, TR_BF16, MOST_CHAINS}, p);
    else if (lane_is(TR_F64) && p->x.dtype == TR_F32)
        fold_as((fold_form){t, TR_F32, MOST_CHAINS}, p);
    else if (lane_is(TR_I64) && t == TERM_VALUE && p->x.dtype == TR_I32)
        fold_as((fold_form){t, TR_I32, MOST_CHAINS}, p);
    else
        fold_as((fold_form){t, own, MOST_CHAINS}, p);
}

// One loop for them all.
TR_INLINE void fold_small(term t, const fold_piece *p, int chains)
{
    fold_as((fold_form){t, p->x.dtype, chains}, p);
}

// Integer lanes have only TERM_VALUE, TERM_LARGEST, TERM_MATCH and TERM_FACTOR.
static void fold(term t, const fold_piece *p)
{
    switch (t) {
#ifdef TR_LANE_FLOAT
    case TERM_MAGNITUDE:
        fold_small(TERM_MAGNITUDE, p, MOST_CHAINS);
        break;
    case TERM_SQUARE:
        fold_fast(TERM_SQUARE, p);
        break;
    case TERM_OFFSET:
        fold_small(TERM_OFFSET, p, MOST_CHAINS);
        break;
    case TERM_DEVIATION:
        fold_fast(TERM_DEVIATION, p);
        break;
    case TERM_POWER:
        fold_small(TERM_POWER, p, 1);
        break;
    case TERM_NONZERO:
        fold_small(TERM_NONZERO, p, 1);
        break;
    case TERM_EXP:
        if (lane_is(TR_F32))
            fold_fast(TERM_EXP, p);
        else
            fold_small(TERM_EXP, p, 1);
        break;
    case TERM_LARGEST_NUMBER:
        fold_fast(TERM_LARGEST_NUMBER, p);
        break;
    case TERM_LOSS:
        fold_small(TERM_LOSS, p, MOST_CHAINS);
        break;
    case TERM_LARGEST_MAGNITUDE:
        fold_small(TERM_LARGEST_MAGNITUDE, p, MOST_CHAINS);
        break;
    case TERM_NUMBER:
        fold_small(TERM_NUMBER, p, MOST_CHAINS);
        break;
#endif
    case TERM_FACTOR:
        if (lane_is(TR_F64))
            fold_fast(TERM_FACTOR, p);
        else
            fold_small(TERM_FACTOR, p, 1);
        break;
    case TERM_LARGEST:
        fold_fast(TERM_LARGEST, p);
        break;
    case TERM_MATCH:
        fold_fast(TERM_MATCH, p);
        break;
    default:
        fold_fast(TERM_VALUE, p);
    }
}

// What the pieces of a line are combined in.
#ifdef TR_LANE_FLOAT
typedef double wide;
#define WIDE_DTYPE TR_F64
#else
typedef scalar wide;
#define WIDE_DTYPE LANE_DTYPE
#endif

// Whether `later` replaces `so_far` as the largest. The first NaN stays.
static inline bool exceeds(wide later, wide so_far)
{
    return !(later <= so_far) & !IS_NAN(so_far);
}

TR_INLINE wide combine_wide(term t, wide so_far, wide later)
{
    if (is_added(t))
        return so_far + later;
    return t == TERM_FACTOR ? so_far * later : exceeds(later, so_far) ? later : so_far;
}

// Takes one piece's results into the totals of its lines.
static void accumulate(term t, wide *restrict totals, const scalar *restrict results, int64_t count,
                       bool is_first)
{
    for (int64_t i = 0; is_first && i < count; i++)
        totals[i] = results[i];
    for (int64_t i = 0; !is_first && i < count; i++)
        totals[i] = combine_wide(t, totals[i], results[i]);
}

// The dtype in which the lane reads values of `dtype`.
static inline tr_dtype loadable(tr_dtype dtype)
{
    bool widens = (lane_is(TR_F32) && tr_dtype_in(dtype, TR_HALVES)) ||
                  (lane_is(TR_F64) && dtype == TR_F32) || (lane_is(TR_I64) && dtype == TR_I32);
    return widens ? dtype : LANE_DTYPE;
}
