// by_columns of product.h: dot products of up to three rows of a with four columns of b at a time.
#pragma once

#include "backend/cpu/kernels/product_weights.h"

enum { DOT_ROWS = 3, DOT_COLUMNS = 4, PREFETCH_BYTES = 4 << 10 };

typedef struct {
    const char *weights[DOT_COLUMNS]; // past b's last column, that one again
    const float *scale[DOT_COLUMNS];
    const int32_t *group;
    int64_t ahead; // bytes to the same place in columns that come later
    int64_t count;
} columns;

typedef struct {
    lane of[DOT_ROWS][DOT_COLUMNS];
} dots;

// Adds the products of one vector from place k, where `keep` is set.
TR_INLINE void add_products(tr_dtype stored, int rows, dots *sum, const tr_rows *a,
                            const columns *b, int64_t k, int64_t group, lane_mask keep)
{
    lane x[DOT_ROWS];
#pragma GCC unroll 3
    for (int r = 0; r < rows; r++)
        x[r] = (lane)((lane_mask)vec_load(a->data + r * a->stride + k * ELEMENT_BYTES) & keep);
#pragma GCC unroll 4
    for (int c = 0; c < DOT_COLUMNS; c++) {
        lane w = load_weights(stored, b->weights[c] + weight_bytes(stored, k));
        if (is_quantised(stored))
            w *= lane_of(b->scale[c][group]);
        w = (lane)((lane_mask)w & keep);
#pragma GCC unroll 3
        for (int r = 0; r < rows; r++)
            sum->of[r][c] = lane_fma(w, x[r], sum->of[r][c]);
    }
}

TR_INLINE void store_dots(const lane sum[DOT_COLUMNS], char *to, int64_t count, bool accumulates)
{
#if LANE_SIZE == 4
    four_f32 total = vf32_four_sums(sum[0], sum[1], sum[2], sum[3]);
    if (count == DOT_COLUMNS) {
        four_f32 old = {0};
        if (accumulates)
            memcpy(&old, to, sizeof old);
        total += old;
        memcpy(to, &total, sizeof total);
        return;
    }
#else
    scalar total[DOT_COLUMNS] = {0};
#pragma GCC unroll 16
    for (int i = 0; i < DOT_COLUMNS * LANES; i++)
        total[i / LANES] += sum[i / LANES][i % LANES];
#endif
    for (int64_t c = 0; c < count; c++, to += ELEMENT_BYTES)
        scalar_store(LANE_DTYPE, to, total[c] + (accumulates ? scalar_load(LANE_DTYPE, to) : 0));
}

#define PLACE(i) (i)

TR_INLINE void dot_tile(tr_dtype stored, int rows, const tr_product *p, int64_t row, int64_t col,
                        const columns *b)
{
    const lane_mask all = ~(lane_mask){0};
    const tr_rows a = tr_rows_from(p->a, row);
    const int64_t depth = p->depth;
    dots sum = {{{{0}}}};
    int64_t k = 0;
    for (int64_t span = 0; span < depth / TR_MATMUL_SPAN; span++) {
        int64_t group = is_quantised(stored) ? b->group[span] : 0;
#pragma GCC unroll 4
        for (int c = 0; c < DOT_COLUMNS; c++)
            for (int64_t line = 0; line < weight_bytes(stored, TR_MATMUL_SPAN); line += CACHE_LINE)
                vec_prefetch(b->weights[c] + weight_bytes(stored, k), b->ahead + line);
#pragma GCC unroll 1
        for (int v = 0; v < TR_MATMUL_SPAN / LANES; v++, k += LANES)
            add_products(stored, rows, &sum, &a, b, k, group, all);
    }
    // The last vector steps back to stay inside b, and leaves out what was already added.
    for (; k < depth; k += LANES) {
        int64_t start = tr_min64(k, depth - LANES);
        add_products(stored, rows, &sum, &a, b, start,
                     is_quantised(stored) ? b->group[k / TR_MATMUL_SPAN] : 0,
                     (lane){EACH_SCALAR(PLACE)} >= (scalar)(k - start));
    }
#pragma GCC unroll 3
    for (int r = 0; r < rows; r++)
        store_dots(sum.of[r], tr_rows_from(p->sums, row + r).data + col * ELEMENT_BYTES, b->count,
                   p->accumulates);
}

TR_INLINE void dot_columns(tr_dtype stored, const tr_product *p, const tr_rows *b,
                           const tr_scales *scales)
{
    int64_t tiles_ahead = tr_ceil_div(PREFETCH_BYTES, DOT_COLUMNS * weight_bytes(stored, p->depth));
    columns tile = {.group = is_quantised(stored) ? scales->group : NULL,
                    .ahead = tiles_ahead * DOT_COLUMNS * b->stride};
    for (int64_t col = 0; col < p->cols; col += DOT_COLUMNS) {
        tile.count = tr_min64(DOT_COLUMNS, p->cols - col);
#pragma GCC unroll 4
        for (int c = 0; c < DOT_COLUMNS; c++) {
            int64_t own = tr_min64(col + c, p->cols - 1);
            tile.weights[c] = b->data + own * b->stride;
            tile.scale[c] = is_quantised(stored) ? scales->value + own * scales->stride : NULL;
        }
        int64_t row = 0;
        for (; row + DOT_ROWS <= p->rows && p->rows - row != 4; row += DOT_ROWS)
            dot_tile(stored, DOT_ROWS, p, row, col, &tile);
        for (; row + 2 <= p->rows; row += 2)
            dot_tile(stored, 2, p, row, col, &tile);
        if (row < p->rows)
            dot_tile(stored, 1, p, row, col, &tile);
    }
}

static void by_columns(const tr_product *product, const tr_matrix *b, const tr_scales *scales)
{
    const tr_matrix transposed = tr_transposed(*b);
    const tr_rows rows = tr_rows_of(&transposed);
    WITH_STORED(b->dtype, dot_columns, product, &rows, scales);
}
