// by_batch of product.h: many small products, a vector of each of a few rows at a time.
#pragma once

#include "backend/cpu/kernels/product_weights.h"

enum { SMALL_ROWS = 4, SMALL_VECTORS = 3, DOT_CHAINS = 4 };

// `at` counts bytes in the sums. What the last vector stores past a row's end, a later store mends.
TR_INLINE void multiply_small_tile(int rows, int vectors, const tr_batch *p, const char *a,
                                   const char *b, int64_t at)
{
    const int64_t row_bytes = p->cols * ELEMENT_BYTES;
    lane sum[SMALL_ROWS][SMALL_VECTORS] = {{{0}}};
#pragma GCC unroll 12
    for (int64_t i = 0; i < (int64_t)rows * vectors; i++)
        if (p->addend)
            sum[i / vectors][i % vectors] =
                (lane)vec_load(p->addend + at + i / vectors * row_bytes + i % vectors * VEC_BYTES);
    int64_t left = p->depth;
    do {
        lane w[SMALL_VECTORS];
#pragma GCC unroll 3
        for (int64_t v = 0; v < vectors; v++)
            w[v] = (lane)vec_held((vi32)vec_load(b + v * VEC_BYTES));
#pragma GCC unroll 4
        for (int r = 0; r < rows; r++) {
            const lane x = lane_repeat(LANE_DTYPE, a + r * p->a_stride[1]);
#pragma GCC unroll 3
            for (int v = 0; v < vectors; v++)
                sum[r][v] = lane_fma(w[v], x, sum[r][v]);
        }
        a += p->a_stride[2];
        b += row_bytes;
    } while (--left > 0);
#pragma GCC unroll 12
    for (int64_t i = 0; i < (int64_t)rows * vectors; i++)
        vec_store(p->sums + at + i / vectors * row_bytes + i % vectors * VEC_BYTES,
                  (vu8)sum[i / vectors][i % vectors], false);
}

// Some vectors of every row, from its byte `first` on.
TR_INLINE void multiply_small_columns(int vectors, const tr_batch p, int64_t first)
{
    const int64_t row_bytes = p.cols * ELEMENT_BYTES;
    const int64_t rest = p.rows % SMALL_ROWS;
    for (int64_t i = 0, at = first; i < p.count; i++, at += rest * row_bytes) {
        const char *a = p.a + i * p.a_stride[0];
        const char *b = p.b + i * p.depth * row_bytes + first;
        for (int64_t left = p.rows; left >= SMALL_ROWS; left -= SMALL_ROWS) {
            multiply_small_tile(SMALL_ROWS, vectors, &p, a, b, at);
            a += SMALL_ROWS * p.a_stride[1];
            at += SMALL_ROWS * row_bytes;
        }
        if (rest == 1)
            multiply_small_tile(1, vectors, &p, a, b, at);
        else if (rest == 2)
            multiply_small_tile(2, vectors, &p, a, b, at);
        else if (rest == 3)
            multiply_small_tile(3, vectors, &p, a, b, at);
    }
}

// The last columns go first, since they spill into the first ones of the next row. Only f32 is
// worth the code of the wider tiles.
static void multiply_small(const tr_batch *p)
{
    const bool has_all_tiles = LANE_IS_F32 && VEC_IS_CURRENT;
    for (int64_t left = tr_ceil_div(p->cols, LANES); left > 0;) {
        const int64_t vectors = !has_all_tiles ? 1 : left == 4 ? 2 : tr_min64(left, SMALL_VECTORS);
        left -= vectors;
        if (vectors == 3)
            multiply_small_columns(3, *p, left * VEC_BYTES);
        else if (vectors == 2)
            multiply_small_columns(2, *p, left * VEC_BYTES);
        else
            multiply_small_columns(1, *p, left * VEC_BYTES);
    }
}

typedef struct {
    const char *a, *b;
    int64_t a_apart, b_apart; // bytes from one run to the next
} run_pairs;

// Adds the products of one vector of each of `count` pairs of runs, where `is_new` is set.
TR_INLINE void add_run_products(tr_dtype stored, int count, lane *sum, run_pairs r, int64_t k,
                                lane_mask is_new)
{
    const int64_t at = k * stored_size(stored);
#pragma GCC unroll 4
    for (int c = 0; c < count; c++)
        sum[c] = lane_select(is_new,
                             lane_fma(lane_load(stored, r.b + c * r.b_apart + at),
                                      lane_load(stored, r.a + c * r.a_apart + at), sum[c]),
                             sum[c]);
}

// Of the elements from k on. The last vector steps back, and leaves out what was already added.
TR_INLINE void dot_runs(tr_dtype stored, int count, lane *sum, run_pairs r, int64_t k,
                        int64_t depth)
{
    for (; k + LANES <= depth; k += LANES)
        add_run_products(stored, count, sum, r, k, ~(lane_mask){0});
    const int64_t added = (k + LANES - depth) * (SCALARS / LANES);
    if (k < depth)
        add_run_products(stored, count, sum, r, depth - LANES,
                         (lane){EACH_SCALAR(PLACE)} >= (scalar)added);
}

#define OTHER_HALF(i) ((i) ^ (SCALARS / 2))
#define OTHER_QUARTER(i) ((i) ^ (SCALARS / 4))

// The sum of the elements, as the first.
TR_INLINE lane sum_across(lane x)
{
    if (LANES >= 2)
        x += LANE_SHUFFLE(x, x, OTHER_HALF);
    if (LANES >= 4)
        x += LANE_SHUFFLE(x, x, OTHER_QUARTER);
    return LANES >= 8 ? x + LANE_SHUFFLE(x, x, PAIR_SWAPPED) : x;
}

// Neighbouring vectors go to independent chains, which hide the multiply-add's latency.
TR_INLINE void dot_one(tr_dtype stored, char *to, run_pairs r, int64_t depth)
{
    const int64_t size = stored_size(stored);
    lane sum[DOT_CHAINS] = {{0}};
    r.a_apart = r.b_apart = LANES * size;
    int64_t k = 0;
    for (; k + DOT_CHAINS * LANES <= depth; k += DOT_CHAINS * LANES) {
        add_run_products(stored, DOT_CHAINS, sum, r, k, ~(lane_mask){0});
    }
    dot_runs(stored, 1, sum, r, k, depth);
    const lane total = sum_across((sum[0] + sum[1]) + (sum[2] + sum[3]));
    memcpy(to, &total, ELEMENT_BYTES);
}

TR_INLINE void dot_many(tr_dtype stored, char *to, run_pairs r, int64_t count, int64_t depth)
{
    for (; LANE_IS_F32 && count >= DOT_CHAINS; count -= DOT_CHAINS) {
        lane sum[DOT_CHAINS] = {{0}};
        dot_runs(stored, DOT_CHAINS, sum, r, 0, depth);
        const four_f32 totals =
            vf32_four_sums((vf32)sum[0], (vf32)sum[1], (vf32)sum[2], (vf32)sum[3]);
        memcpy(to, &totals, sizeof totals);
        to += sizeof totals;
        r.a += DOT_CHAINS * r.a_apart;
        r.b += DOT_CHAINS * r.b_apart;
    }
    for (; count > 0; count--, to += ELEMENT_BYTES, r.a += r.a_apart, r.b += r.b_apart)
        dot_one(stored, to, r, depth);
}

TR_INLINE void dot_small_as(tr_dtype stored, const tr_batch *p)
{
    const int64_t bytes = p->depth * stored_size(stored);
    // Matrices of one row are taken as the rows of one.
    const bool joins = p->rows == 1;
    for (int64_t i = 0; i < (joins ? 1 : p->count); i++)
        dot_many(stored, p->sums + i * p->rows * ELEMENT_BYTES,
                 (run_pairs){p->a + i * p->a_stride[0], p->b + i * bytes, p->a_stride[!joins],
                             joins ? bytes : 0},
                 joins ? p->count : p->rows, p->depth);
}

static void dot_small(const tr_batch *p)
{
    if (!LANE_IS_F32 || p->factors == TR_F32)
        dot_small_as(LANE_DTYPE, p);
    else if (p->factors == TR_F16)
        dot_small_as(TR_F16, p);
    else
        dot_small_as(TR_BF16, p);
    for (int64_t at = 0; p->addend && at < p->count * p->rows * ELEMENT_BYTES; at += LANE_SIZE)
        scalar_store(LANE_DTYPE, p->sums + at,
                     scalar_load(LANE_DTYPE, p->sums + at) +
                         scalar_load(LANE_DTYPE, p->addend + at));
}

static void by_batch(const tr_batch *batch)
{
    (batch->is_dots ? dot_small : multiply_small)(batch);
}
