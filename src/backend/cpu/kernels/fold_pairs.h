// Folding a piece of a group of lines into two sums for each line, on one float lane type.
#pragma once

#include "backend/cpu/kernels/fold_terms.h"

typedef enum {
    PAIR_DEVIATIONS, // the sums of (x - a)^2 and of x - a
    PAIR_PRODUCTS,   // the sums of x * ((other - center) * scale) and of x
} pair_kind;

// Rows of the lane's dtype, each dense or else one vector that stands for all its columns.
typedef struct {
    const char *data;
    int64_t stride, step; // bytes to the next row, and to the next column
} pair_factor;

// x and other have one dtype. Rows and arrays have room for a vector, as in fold_piece.
typedef struct {
    tr_rows x, other;
    pair_factor center, scale;
    int64_t rows, cols;
    bool is_across;
    int64_t ahead;
    const scalar *a;
    scalar *first, *second;
} pair_piece;

typedef struct {
    pair_kind kind;
    tr_dtype dtype;
} pair_form;

typedef struct {
    lane first, second;
} lane_pair;

TR_INLINE const char *place_in(tr_rows rows, pair_form form, int64_t row, int64_t col)
{
    return rows.data + row * rows.stride + col * stored_size(form.dtype);
}

TR_INLINE lane load_factor(pair_factor factor, int64_t row, int64_t col)
{
    return lane_load(LANE_DTYPE, factor.data + row * factor.stride + col * factor.step);
}

TR_INLINE lane_pair pair_in(pair_form form, const pair_piece *p, int64_t row, int64_t col, lane a,
                            lane_pair sums)
{
    lane x = lane_load(form.dtype, place_in(p->x, form, row, col));
    if (form.kind == PAIR_DEVIATIONS)
        return (lane_pair){lane_fma(x - a, x - a, sums.first), sums.second + (x - a)};
    lane other = lane_load(form.dtype, place_in(p->other, form, row, col));
    other = (other - load_factor(p->center, row, col)) * load_factor(p->scale, row, col);
    return (lane_pair){lane_fma(x, other, sums.first), sums.second + x};
}

TR_INLINE void prefetch_pair(pair_form form, const pair_piece *p, int64_t row, int64_t col)
{
    for (int64_t at = 0; at < MOST_CHAINS * LANES * stored_size(form.dtype); at += CACHE_LINE) {
        vec_prefetch(place_in(p->x, form, row, col), p->ahead + at);
        if (form.kind == PAIR_PRODUCTS)
            vec_prefetch(place_in(p->other, form, row, col), p->ahead + at);
    }
}

TR_INLINE lane_pair add_pairs(lane_pair a, lane_pair b)
{
    return (lane_pair){a.first + b.first, a.second + b.second};
}

TR_INLINE void pair_row(pair_form form, const pair_piece *p, int64_t row)
{
    lane a = lane_of(form.kind == PAIR_DEVIATIONS ? p->a[row] : 0);
    lane_pair chain[MOST_CHAINS];
    for (int k = 0; k < MOST_CHAINS; k++)
        chain[k] = (lane_pair){lane_of(0), lane_of(0)};
    int64_t col = 0;
    for (; col + MOST_CHAINS * LANES <= p->cols; col += MOST_CHAINS * LANES) {
        prefetch_pair(form, p, row, col);
#pragma GCC unroll 4
        for (int k = 0; k < MOST_CHAINS; k++)
            chain[k] = pair_in(form, p, row, col + k * LANES, a, chain[k]);
    }
    lane_pair total = add_pairs(add_pairs(chain[0], chain[1]), add_pairs(chain[2], chain[3]));
#pragma GCC unroll 1
    for (; col < p->cols; col += LANES) {
        lane_pair more = pair_in(form, p, row, vector_start(col, p->cols), a, total);
        lane_mask is_new = places_from(col, p->cols);
        total.first = lane_select(is_new, more.first, total.first);
        total.second = lane_select(is_new, more.second, total.second);
    }
    p->first[row] = combine_within(TERM_VALUE, total.first);
    p->second[row] = combine_within(TERM_VALUE, total.second);
}

TR_INLINE void pair_strip(pair_form form, const pair_piece *p, int64_t col, int vectors)
{
    lane_pair chain[MOST_CHAINS];
    lane a[MOST_CHAINS];
    for (int k = 0; k < vectors; k++) {
        chain[k] = (lane_pair){lane_of(0), lane_of(0)};
        a[k] = form.kind == PAIR_DEVIATIONS ? (lane)vec_load(p->a + col + k * LANES) : lane_of(0);
    }
    for (int64_t row = 0; row < p->rows; row++) {
        if (vectors == MOST_CHAINS)
            prefetch_pair(form, p, row, col);
#pragma GCC unroll 4
        for (int k = 0; k < vectors; k++)
            chain[k] = pair_in(form, p, row, col + k * LANES, a[k], chain[k]);
    }
    for (int k = 0; k < vectors; k++) {
        vec_store(p->first + col + k * LANES, (vu8)chain[k].first, false);
        vec_store(p->second + col + k * LANES, (vu8)chain[k].second, false);
    }
}

TR_INLINE void fold_pair_as(pair_form form, const pair_piece *shared)
{
    const pair_piece p = *shared; // a copy, which no store can change
    for (int64_t row = 0; !p.is_across && row < p.rows; row++)
        pair_row(form, &p, row);
    int64_t col = 0;
    for (; p.is_across && col + MOST_CHAINS * LANES <= p.cols; col += MOST_CHAINS * LANES)
        pair_strip(form, &p, col, MOST_CHAINS);
    for (; p.is_across && col < p.cols; col += LANES)
        pair_strip(form, &p, vector_start(col, p.cols), 1);
}

// A loop for each dtype that the lane can load.
TR_INLINE void fold_pair(pair_kind kind, const pair_piece *p)
{
    const tr_dtype own = LANE_DTYPE;
    if (lane_is(TR_F32) && p->x.dtype == TR_F16)
        fold_pair_as((pair_form){kind, TR_F16}, p);
    else if (lane_is(TR_F32) && p->x.dtype == TR_BF16)
        fold_pair_as((pair_form){kind, TR_BF16}, p);
    else if (lane_is(TR_F64) && p->x.dtype == TR_F32)
        fold_pair_as((pair_form){kind, TR_F32}, p);
    else
        fold_pair_as((pair_form){kind, own}, p);
}

static void fold_deviations(const pair_piece *piece)
{
    fold_pair(PAIR_DEVIATIONS, piece);
}
