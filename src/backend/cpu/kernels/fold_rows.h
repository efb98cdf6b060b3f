// Folding each row of a piece into one value, on one lane type.
#pragma once

#include "backend/cpu/kernels/fold_terms.h"
#include "backend/cpu/kernels/streams.h"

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

TR_INLINE fold_place place_in_row(fold_form form, const fold_piece *p, int64_t row)
{
    return (fold_place){lane_of(reads_a(form.term) ? p->a[row] : 0),
                        lane_of(form.term == TERM_LOSS ? p->b[row] : 0),
                        lane_of((scalar)p->cols) - (lane){EACH_SCALAR(ITSELF)}};
}

// Takes in the places from `col` on of the vector that covers it.
TR_INLINE lane fold_partly(fold_form form, const fold_piece *p, int64_t row, int64_t col,
                           lane total)
{
    fold_place at = place_in_row(form, p, row);
    int64_t first = vector_start(col, p->cols);
    at.left -= (scalar)first;
    return lane_select(places_from(col, p->cols), fold_in(form, p, row, first, at, total), total);
}

TR_INLINE lane combine_chains(term t, const lane chain[MOST_CHAINS])
{
    return combine(t, combine(t, chain[0], chain[1]), combine(t, chain[2], chain[3]));
}

TR_INLINE scalar finish_row(fold_form form, const fold_piece *p, int64_t row, int64_t col,
                            lane total)
{
#pragma GCC unroll 1
    for (; col < p->cols; col += LANES)
        total = fold_partly(form, p, row, col, total);
    return combine_within(form.term, total);
}

TR_INLINE scalar fold_row(fold_form form, const fold_piece *p, int64_t row)
{
    fold_place at = place_in_row(form, p, row);
    lane chain[MOST_CHAINS];
    for (int k = 0; k < form.chains; k++)
        chain[k] = neutral(form.term);
    int64_t col = 0;
#if defined(TR_LANE_FLOAT) && LANE_SIZE == 4
    if (form.term == TERM_EXP && p->cols >= 2 * EXP_STRIDE)
        col = add_exponentials(form, p, row, at.a, chain);
#endif
    for (; col + form.chains * LANES <= p->cols; col += form.chains * LANES) {
        prefetch_beside(form, p, row, col);
#pragma GCC unroll 4
        for (int k = 0; k < form.chains; k++, at.left -= (scalar)LANES)
            chain[k] = fold_in(form, p, row, col + k * LANES, at, chain[k]);
    }
    return finish_row(form, p, row, col,
                      form.chains == MOST_CHAINS ? combine_chains(form.term, chain) : chain[0]);
}

// Folds the first four rows side by side, as far as they have whole vectors; returns how far that
// is. `next` is the bytes from each to the row that its stream goes on with.
TR_INLINE int64_t fold_streams(fold_form form, const fold_piece *p, int64_t next,
                               lane total[STREAMS])
{
    const int64_t size = term_size(form.dtype), vectors = CACHE_LINE / size / LANES;
    const int64_t whole = p->cols * size & -CACHE_LINE;
    const row_lead lead = lead_of_row(whole, next);
    const fold_place nowhere = {0};
    lane chain[2][STREAMS];
    for (int k = 0; k < STREAMS; k++)
        chain[0][k] = chain[1][k] = neutral(form.term);
    int64_t col = 0;
    for (; col * size < whole; col += CACHE_LINE / size) {
#pragma GCC unroll 4
        for (int k = 0; k < STREAMS; k++) {
            vec_prefetch(p->x.data + k * p->x.stride + col * size, lead_at(lead, col * size));
#pragma GCC unroll 8
            for (int64_t v = 0; v < vectors; v++)
                chain[v % 2][k] = fold_in(form, p, k, col + v * LANES, nowhere, chain[v % 2][k]);
        }
    }
    for (int k = 0; k < STREAMS; k++)
        total[k] = whole ? combine(form.term, chain[0][k], chain[1][k]) : chain[0][k];
#pragma GCC unroll 1
    for (; col + LANES <= p->cols; col += LANES)
#pragma GCC unroll 4
        for (int k = 0; k < STREAMS; k++)
            total[k] = fold_in(form, p, k, col, nowhere, total[k]);
    return col;
}

// The streams are the quarters of a row.
TR_INLINE scalar fold_quarters(fold_form form, const fold_piece *p, int64_t row)
{
    fold_piece quarters = *p;
    quarters.cols = p->cols / STREAMS & -LANES;
    quarters.x.data += row * p->x.stride;
    quarters.x.stride = quarters.cols * term_size(form.dtype);
    lane total[STREAMS];
    fold_streams(form, &quarters, next_row(row, 1, p->rows, p->x.stride, p->next), total);
    return finish_row(form, p, row, STREAMS * quarters.cols, combine_chains(form.term, total));
}

// The streams are `turns` rows each, and begin `apart` rows apart from row `first` on.
TR_INLINE void fold_four_runs(fold_form form, const fold_piece *p, int64_t first, int64_t apart,
                              int64_t turns)
{
    const int64_t lead = tr_min64(tr_ceil_div(STREAM_LEAD, p->cols * term_size(form.dtype)), turns);
    const int64_t near = p->next ? lead * p->x.stride : 0;
    const int64_t far = p->next ? p->next + (lead - turns) * p->x.stride : 0;
    fold_piece four = *p;
    four.x.stride *= apart;
    for (int64_t turn = 0; turn < turns; turn++) {
        four.x.data = p->x.data + (first + turn) * p->x.stride;
        lane total[STREAMS];
        int64_t col = fold_streams(form, &four, turn + lead < turns ? near : far, total);
        if (col < p->cols)
#pragma GCC unroll 4
            for (int k = 0; k < STREAMS; k++)
                total[k] = fold_partly(form, &four, k, col, total[k]);
        combine_four(form.term, total, p->result + first + turn, apart);
    }
}

// The streams are the quarters of the piece. The rows left over go with others a second time or, if
// there are none, with themselves, so that every row is folded in the same order.
TR_INLINE void fold_fours(fold_form form, const fold_piece *p)
{
    int64_t apart = p->rows / STREAMS;
    for (int64_t done = 0; done < p->rows; apart = 1) {
        int64_t first = done ? p->rows - STREAMS : 0;
        int64_t turns = apart ? apart : p->rows;
        fold_four_runs(form, p, first, apart, turns);
        done = first + (STREAMS - 1) * apart + turns;
    }
}

// The terms that come first to the data, and that memory sets the speed of.
TR_INLINE bool goes_in_streams(term t)
{
    return VEC_IS_CURRENT && (t == TERM_VALUE || t == TERM_SQUARE ||
                              (lane_is(TR_F64) && (t == TERM_NUMBER || t == TERM_FACTOR)));
}

TR_INLINE void fold_rows(fold_form form, const fold_piece *p)
{
    if (goes_in_streams(form.term) && form.term != TERM_FACTOR && p->is_in_fours)
        fold_fours(form, p);
    else
        for (int64_t row = 0; row < p->rows; row++)
            p->result[row] =
                goes_in_streams(form.term) ? fold_quarters(form, p, row) : fold_row(form, p, row);
}
