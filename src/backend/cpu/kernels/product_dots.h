// by_columns of product.h: dot products of up to three rows of a with four columns of b at a time.
#pragma once

#include "backend/cpu/kernels/column_tile.h"
#include "backend/cpu/kernels/product_weights.h"

enum { DOT_ROWS = 3 };

typedef struct {
    lane of[DOT_ROWS][DOT_COLUMNS];
} dots;

// Adds the products of one vector from place k, where `keep` is set.
TR_INLINE void add_products(tr_dtype stored, int rows, dots *sum, const tr_rows *a,
                            const column_tile *b, int64_t k, int64_t group, lane_mask keep)
{
    lane x[DOT_ROWS];
#pragma GCC unroll 3
    for (int r = 0; r < rows; r++)
        x[r] = (lane)((lane_mask)vec_load(a->data + r * a->stride + k * ELEMENT_BYTES) & keep);
#pragma GCC unroll 4
    for (int c = 0; c < DOT_COLUMNS; c++) {
        lane w = load_weights(stored, b->weights[c] + weight_bytes(stored, k));
        if (is_quantised(stored))
            w *= lane_of(((const float *)b->scale[c])[group]);
        w = (lane)((lane_mask)w & keep);
#pragma GCC unroll 3
        for (int r = 0; r < rows; r++)
            sum->of[r][c] = lane_fma(w, x[r], sum->of[r][c]);
    }
}

TR_INLINE void store_dots(char *row, const column_tile *b, const lane sum[DOT_COLUMNS],
                          bool accumulates)
{
#if LANE_SIZE == 4
    store_four_sums(row, b, vf32_four_sums(sum[0], sum[1], sum[2], sum[3]), accumulates);
#else
    scalar total[DOT_COLUMNS] = {0};
#pragma GCC unroll 16
    for (int i = 0; i < DOT_COLUMNS * LANES; i++)
        total[i / LANES] += sum[i / LANES][i % LANES];
    for (int64_t c = 0; c < DOT_COLUMNS && b->col + c * b->pitch < b->cols; c++) {
        char *to = row + (b->col + c * b->pitch) * ELEMENT_BYTES;
        scalar_store(LANE_DTYPE, to, total[c] + (accumulates ? scalar_load(LANE_DTYPE, to) : 0));
    }
#endif
}

TR_INLINE void dot_tile(tr_dtype stored, int rows, const tr_product *p, int64_t row,
                        const column_tile *b)
{
    const lane_mask all = ~(lane_mask){0};
    const tr_rows a = tr_rows_from(p->a, row);
    const int64_t depth = p->depth;
    dots sum = {{{{0}}}};
    int64_t k = 0;
    for (int64_t span = 0; span < depth / TR_MATMUL_SPAN; span++, k += TR_MATMUL_SPAN) {
        int64_t group = is_quantised(stored) ? b->scales->group[span] : 0;
        prefetch_columns(b, weight_bytes(stored, k), weight_bytes(stored, TR_MATMUL_SPAN));
#pragma GCC unroll 4
        for (int64_t i = 0; i < TR_MATMUL_SPAN; i += LANES)
            add_products(stored, rows, &sum, &a, b, k + i, group, all);
    }
    // The last vector steps back to stay inside b, and leaves out what was already added.
    for (; k < depth; k += LANES) {
        int64_t start = tr_min64(k, depth - LANES);
        add_products(stored, rows, &sum, &a, b, start,
                     is_quantised(stored) ? b->scales->group[k / TR_MATMUL_SPAN] : 0,
                     (lane){EACH_SCALAR(PLACE)} >= (scalar)(k - start));
    }
#pragma GCC unroll 3
    for (int r = 0; r < rows; r++)
        store_dots(tr_rows_from(p->sums, row + r).data, b, sum.of[r], p->accumulates);
}

TR_INLINE void dot_columns(tr_dtype stored, const tr_product *p, const tr_matrix *b,
                           const tr_scales *scales)
{
    column_tile tile = start_column_tiles(b, is_quantised(stored) ? scales : NULL,
                                          weight_bytes(stored, p->depth), p->cols);
    for (int64_t col = 0; col < tile.end; col += tile.step) {
        aim_column_tile(&tile, col);
        int64_t row = 0;
        for (; row + DOT_ROWS <= p->rows && p->rows - row != 4; row += DOT_ROWS)
            dot_tile(stored, DOT_ROWS, p, row, &tile);
        for (; row + 2 <= p->rows; row += 2)
            dot_tile(stored, 2, p, row, &tile);
        if (row < p->rows)
            dot_tile(stored, 1, p, row, &tile);
    }
}

static void by_columns(const tr_product *product, const tr_matrix *b, const tr_scales *scales)
{
    WITH_STORED(b->dtype, dot_columns, product, b, scales);
}
