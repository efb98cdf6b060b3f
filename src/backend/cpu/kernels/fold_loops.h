// Folding a piece of a group of lines into one value for each line, on one lane type.
#pragma once

#include "backend/cpu/kernels/fold_rows.h"

enum { BANDED_ROW_BYTES = 1024 };

// The first rows of some vectors of columns.
TR_INLINE void fold_strip(fold_form form, const fold_piece *p, int64_t rows, int64_t col,
                          int vectors)
{
    lane chain[MOST_CHAINS];
    fold_place at[MOST_CHAINS];
    for (int k = 0; k < vectors; k++) {
        chain[k] = neutral(form.term);
        at[k].a = reads_a(form.term) ? (lane)vec_load(p->a + col + k * LANES) : lane_of(0);
        at[k].b = form.term == TERM_LOSS ? (lane)vec_load(p->b + col + k * LANES) : lane_of(0);
    }
    lane left = lane_of((scalar)p->rows);
    for (int64_t row = 0; row < rows; row++, left -= 1) {
        if (vectors == form.chains)
            prefetch_beside(form, p, row, col);
#pragma GCC unroll 4
        for (int k = 0; k < vectors; k++) {
            at[k].left = left;
            chain[k] = fold_in(form, p, row, col + k * LANES, at[k], chain[k]);
        }
    }
    for (int k = 0; k < vectors; k++)
        vec_store(p->result + col + k * LANES, (vu8)chain[k], false);
}

// Takes the four rows from `row` on, as streams, into the results of the first columns.
TR_INLINE void fold_band(fold_form form, const fold_piece *p, int64_t row, int64_t cols)
{
    const int64_t size = term_size(form.dtype), per_line = CACHE_LINE / size;
    const row_lead lead =
        lead_of_row(cols * size, next_row(row, STREAMS, p->rows, p->x.stride, p->next));
    const fold_place nowhere = {0};
    for (int64_t col = 0; col < cols; col += per_line) {
        for (int k = 0; k < STREAMS; k++)
            vec_prefetch(p->x.data + (row + k) * p->x.stride + col * size,
                         lead_at(lead, col * size));
#pragma GCC unroll 8
        for (int64_t v = 0; v < per_line; v += LANES) {
            lane total = (lane)vec_load(p->result + col + v);
#pragma GCC unroll 4
            for (int k = 0; k < STREAMS; k++)
                total = fold_in(form, p, row + k, col + v, nowhere, total);
            vec_store(p->result + col + v, (vu8)total, false);
        }
    }
}

// In wide pieces, strips take only the rows that are too few for a band, and the last columns.
TR_INLINE void fold_columns(fold_form form, const fold_piece *p)
{
    const int64_t size = term_size(form.dtype);
    const int64_t strip = form.chains * LANES;
    const int64_t unit = tr_max64(strip, CACHE_LINE / size);
    bool has_bands = goes_in_streams(form.term) ||
                     (lane_is(TR_F32) && VEC_IS_CURRENT && form.term == TERM_LARGEST);
    int64_t banded = has_bands && p->cols * size >= BANDED_ROW_BYTES
                         ? (p->cols - (p->cols % strip ? strip : 0)) & -unit
                         : 0;
    int64_t col = 0;
    // A last strip that overlaps the one before takes less time than two lone vectors, which wait
    // for each addition; but not for exponentials.
    bool overlaps = form.term != TERM_EXP && p->cols > strip && p->cols % strip > LANES;
    int64_t end = form.chains == 1 ? 0 : overlaps ? p->cols : p->cols & -strip;
    for (; col < end; col += strip)
        fold_strip(form, p, col < banded ? p->rows % STREAMS : p->rows,
                   tr_min64(col, p->cols - strip), form.chains);
    for (; col < p->cols; col += LANES)
        fold_strip(form, p, p->rows, vector_start(col, p->cols), 1);
    for (int64_t row = p->rows % STREAMS; banded && row < p->rows; row += STREAMS)
        fold_band(form, p, row, banded);
}

TR_INLINE void fold_as(fold_form form, const fold_piece *shared)
{
    const fold_piece p = *shared; // a copy, which no store can change
    if (p.is_across)
        fold_columns(form, &p);
    else
        fold_rows(form, &p);
}

// A loop for each dtype that the lane can load and the term can meet: f64 lanes see f32 only where
// it is added up or multiplied, or in a log-sum-exp.
TR_INLINE void fold_fast(term t, const fold_piece *p)
{
    const tr_dtype own = LANE_DTYPE;
    const bool takes_halves = lane_is(TR_F32) || (lane_is(TR_F64) && t == TERM_FACTOR);
    const bool takes_f32 = lane_is(TR_F64) && t != TERM_DEVIATION && t != TERM_LARGEST_NUMBER &&
                           t != TERM_MATCH && t != TERM_NONZERO;
    if (takes_halves && p->x.dtype == TR_F16)
        fold_as((fold_form){t, TR_F16, MOST_CHAINS}, p);
    else if (takes_halves && p->x.dtype == TR_BF16)
        fold_as((fold_form){t, TR_BF16, MOST_CHAINS}, p);
    else if (takes_f32 && p->x.dtype == TR_F32)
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

// Each term is a function of its own, which the compiler gets through sooner and with fewer spills.
#define FOLD(name, is_needed, call)              \
    static void fold_##name(const fold_piece *p) \
    {                                            \
        if (is_needed)                           \
            (call);                              \
    }

FOLD(value, true, fold_fast(TERM_VALUE, p))
FOLD(largest, true, fold_fast(TERM_LARGEST, p))
FOLD(match, true, fold_fast(TERM_MATCH, p))
FOLD(factor, !lane_is(TR_F32),
     lane_is(TR_F64) ? fold_fast(TERM_FACTOR, p) : fold_small(TERM_FACTOR, p, 1))
#ifdef TR_LANE_FLOAT
FOLD(magnitude, true, fold_small(TERM_MAGNITUDE, p, MOST_CHAINS))
FOLD(square, true, fold_fast(TERM_SQUARE, p))
FOLD(offset, true, fold_small(TERM_OFFSET, p, MOST_CHAINS))
FOLD(deviation, true, fold_fast(TERM_DEVIATION, p))
FOLD(power, lane_is(TR_F64), fold_small(TERM_POWER, p, 1))
FOLD(rough_power, lane_is(TR_F64), fold_small(TERM_ROUGH_POWER, p, 1))
FOLD(small_power, lane_is(TR_F64), fold_small(TERM_SMALL_POWER, p, 1))
FOLD(nonzero, true, fold_fast(TERM_NONZERO, p))
FOLD(number, true, fold_fast(TERM_NUMBER, p))
FOLD(exp, true, lane_is(TR_F32) ? fold_fast(TERM_EXP, p) : fold_small(TERM_EXP, p, 1))
FOLD(loss, true, fold_small(TERM_LOSS, p, MOST_CHAINS))
FOLD(largest_number, true, fold_fast(TERM_LARGEST_NUMBER, p))
FOLD(largest_magnitude, true, fold_small(TERM_LARGEST_MAGNITUDE, p, MOST_CHAINS))
#endif

TR_INLINE void fold(term t, const fold_piece *p)
{
    static void (*const of_term[])(const fold_piece *) = {
        [TERM_VALUE] = fold_value,
        [TERM_LARGEST] = fold_largest,
        [TERM_MATCH] = fold_match,
        [TERM_FACTOR] = fold_factor,
#ifdef TR_LANE_FLOAT
        [TERM_MAGNITUDE] = fold_magnitude,
        [TERM_SQUARE] = fold_square,
        [TERM_OFFSET] = fold_offset,
        [TERM_DEVIATION] = fold_deviation,
        [TERM_POWER] = fold_power,
        [TERM_ROUGH_POWER] = fold_rough_power,
        [TERM_SMALL_POWER] = fold_small_power,
        [TERM_NONZERO] = fold_nonzero,
        [TERM_NUMBER] = fold_number,
        [TERM_EXP] = fold_exp,
        [TERM_LOSS] = fold_loss,
        [TERM_LARGEST_NUMBER] = fold_largest_number,
        [TERM_LARGEST_MAGNITUDE] = fold_largest_magnitude,
#endif
    };
    of_term[t](p);
}
