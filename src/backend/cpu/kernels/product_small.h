// by_batch of product.h: many small products, a vector of each of a few rows at a time.
#pragma once

#include "backend/cpu/kernels/product_weights.h"

enum { SMALL_ROWS = 4, DOT_CHAINS = 4 };

// The sums of some rows, from byte `at` of the first. The columns go last first, so that what a
// vector stores past the end of a row is overwritten later.
TR_INLINE void multiply_small_rows(int rows, const tr_batch *p, const char *a, const char *b,
                                   int64_t at)
{
    const int64_t row_bytes = p->cols * ELEMENT_BYTES;
    for (int64_t col = (row_bytes - 1) & -VEC_BYTES; col >= 0; col -= VEC_BYTES) {
        lane sum[SMALL_ROWS] = {{0}};
#pragma GCC unroll 4
        for (int r = 0; r < rows; r++)
            if (p->addend)
                sum[r] = (lane)vec_load(p->addend + at + r * row_bytes + col);
        const char *x = a;
        const char *w = b + col;
        for (int64_t k = p->depth; k > 0; k--, x += p->a_stride[2], w += row_bytes) {
            const lane weights = (lane)vec_load(w);
#pragma GCC unroll 4
            for (int r = 0; r < rows; r++)
                sum[r] = lane_fma(weights, lane_repeat(LANE_DTYPE, x + r * p->a_stride[1]), sum[r]);
        }
#pragma GCC unroll 4
        for (int r = 0; r < rows; r++)
            vec_store(p->sums + at + r * row_bytes + col, (vu8)sum[r], false);
    }
}

// Each matrix has whole groups of rows, and then `rest` more.
TR_INLINE void multiply_small(int rest, const tr_batch p)
{
    const int64_t row_bytes = p.cols * ELEMENT_BYTES;
    int64_t at = 0;
    for (int64_t i = 0; i < p.count; i++, at += rest * row_bytes) {
        const char *a = p.a + i * p.a_stride[0];
        const char *b = p.b + i * p.depth * row_bytes;
        for (int64_t left = p.rows; left >= SMALL_ROWS; left -= SMALL_ROWS) {
            multiply_small_rows(SMALL_ROWS, &p, a, b, at);
            a += SMALL_ROWS * p.a_stride[1];
            at += SMALL_ROWS * row_bytes;
        }
        if (rest)
            multiply_small_rows(rest, &p, a, b, at);
    }
}

// Of two runs of at least a vector. The last vector steps back, and leaves out what was added.
TR_INLINE lane dot_runs(const char *a, const char *b, int64_t bytes)
{
    lane sum[DOT_CHAINS] = {{0}};
    int64_t at = 0;
    for (; at + (int64_t)DOT_CHAINS * VEC_BYTES <= bytes; at += (int64_t)DOT_CHAINS * VEC_BYTES)
#pragma GCC unroll 4
        for (int64_t v = 0; v < DOT_CHAINS; v++)
            sum[v] = lane_fma((lane)vec_load(b + at + v * VEC_BYTES),
                              (lane)vec_load(a + at + v * VEC_BYTES), sum[v]);
    lane total = (sum[0] + sum[1]) + (sum[2] + sum[3]);
    for (; at + VEC_BYTES <= bytes; at += VEC_BYTES)
        total = lane_fma((lane)vec_load(b + at), (lane)vec_load(a + at), total);
    if (at == bytes)
        return total;
    const int64_t last = bytes - VEC_BYTES;
    const int64_t added = (at - last) / LANE_SIZE;
    return lane_select((lane){EACH_SCALAR(PLACE)} >= (scalar)added,
                       lane_fma((lane)vec_load(b + last), (lane)vec_load(a + last), total), total);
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

static void dot_small(const tr_batch p)
{
    const int64_t bytes = p.depth * ELEMENT_BYTES;
    for (int64_t i = 0, at = 0; i < p.count; i++) {
        for (int64_t row = 0; row < p.rows; row++, at += ELEMENT_BYTES) {
            const char *a = p.a + i * p.a_stride[0] + row * p.a_stride[1];
            lane sum = sum_across(dot_runs(a, p.b + i * bytes, bytes));
            if (p.addend)
                sum += (lane)vec_load(p.addend + at);
            memcpy(p.sums + at, &sum, ELEMENT_BYTES);
        }
    }
}

static void by_batch(const tr_batch *batch)
{
    if (batch->is_dots)
        dot_small(*batch);
    else if (batch->rows % SMALL_ROWS == 0)
        multiply_small(0, *batch);
    else if (batch->rows % SMALL_ROWS == 1)
        multiply_small(1, *batch);
    else if (batch->rows % SMALL_ROWS == 2)
        multiply_small(2, *batch);
    else
        multiply_small(3, *batch);
}
