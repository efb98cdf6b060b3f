// The register tile of product.h: up to six rows by two vectors, over panels or over b's own rows.
#pragma once

#include "backend/cpu/kernels/product_weights.h"

enum {
    TILE_ROWS = TR_MATMUL_TILE_ROWS,
    // Rows of b that are streamed side by side. Memory serves a few streams best, unless the rows
    // are so short that they are nearly one.
    SWEEP = 8,
    NEAR_SWEEP = 128,
    NEAR_ROW_BYTES = 512,
};

// One strip of rows against all the columns.
typedef struct {
    tr_product product;
    const char *b;
    int64_t b_stride, panel_stride;
    const float *scale; // of the first column
    int64_t next_sweep; // bytes from b
} strip;

static void store_part(char *to, const char *sums, int64_t bytes, bool accumulates)
{
    if (!accumulates) {
        move_run(to, sums, bytes, false);
        return;
    }
    for (int64_t at = 0; at < bytes; at += LANE_SIZE)
        scalar_store(LANE_DTYPE, to + at,
                     scalar_load(LANE_DTYPE, sums + at) + scalar_load(LANE_DTYPE, to + at));
}

// The tile's first `repeated` columns belong to the tile before it too.
TR_INLINE void store_tile(int rows, const tr_product *p, int64_t col, int64_t repeated,
                          lane sum[TILE_ROWS][2])
{
    char *to = p->sums.data + col * ELEMENT_BYTES;
    const int64_t stride = p->sums.stride;
    const int64_t cols = p->cols - col;
    const bool accumulates = p->accumulates;
    if (cols < PANEL_COLUMNS || (repeated && accumulates)) {
        lane spilled[TILE_ROWS][2];
#pragma GCC unroll 12
        for (int i = 0; i < 2 * rows; i++)
            spilled[i / 2][i % 2] = sum[i / 2][i % 2];
        for (int r = 0; r < rows; r++)
            store_part(to + r * stride + repeated * ELEMENT_BYTES,
                       (const char *)spilled[r] + repeated * ELEMENT_BYTES,
                       (cols - repeated) * ELEMENT_BYTES, accumulates);
        return;
    }
#pragma GCC unroll 12
    for (int64_t i = 0; i < 2 * (int64_t)rows; i++) {
        char *at = to + i / 2 * stride + i % 2 * VEC_BYTES;
        lane total = sum[i / 2][i % 2];
        vec_store(at, (vu8)(accumulates ? total + (lane)vec_load(at) : total), false);
    }
}

TR_INLINE void multiply_tile(tr_dtype stored, bool is_packed, int rows, const strip *s,
                             const char *b, int64_t col, int64_t repeated)
{
    const int64_t a_stride = s->product.a.stride;
    const int64_t b_stride = is_packed ? TR_PANEL_ROW_BYTES : s->b_stride;
    // A little further along each row, or from its end into the row that takes over in the next
    // sweep.
    const int64_t row_bytes = weight_bytes(stored, s->product.cols);
    const int64_t lead = tr_min64(STREAM_LEAD_BYTES, row_bytes);
    const int64_t ahead =
        lead + (weight_bytes(stored, col) + lead < row_bytes ? 0 : s->next_sweep - row_bytes);
    const char *a = s->product.a.data;
    const char *end = a + s->product.depth * ELEMENT_BYTES;
    lane sum[TILE_ROWS][2] = {{{0}}};
#pragma GCC unroll 2
    for (; a != end; a += ELEMENT_BYTES, b += b_stride) {
        lane w[2];
#pragma GCC unroll 2
        for (int64_t v = 0; v < 2; v++) {
            w[v] = load_weights(stored, b + weight_bytes(stored, v * LANES));
            if (is_quantised(stored))
                w[v] *= (lane)vec_load(s->scale + col + v * LANES);
        }
        if (!is_packed)
            vec_prefetch(b, ahead);
#pragma GCC unroll 6
        for (int r = 0; r < rows; r++) {
            lane x = lane_repeat(LANE_DTYPE, a + r * a_stride);
            sum[r][0] = lane_fma(w[0], x, sum[r][0]);
            sum[r][1] = lane_fma(w[1], x, sum[r][1]);
        }
    }
    store_tile(rows, &s->product, col, repeated, sum);
}

TR_INLINE void multiply_tiles(tr_dtype stored, bool is_packed, int rows, const strip *s)
{
    const int64_t cols = s->product.cols;
    const char *b = s->b;
    for (int64_t col = 0; col < cols; col += PANEL_COLUMNS, b += s->panel_stride) {
        // Over b's own rows the last tile steps back, so that no load leaves them.
        int64_t back = is_packed ? 0 : tr_max64(col + PANEL_COLUMNS - cols, 0);
        multiply_tile(stored, is_packed, rows, s, b - weight_bytes(stored, back), col - back, back);
    }
}

// Only f32 is worth the code of each smaller tile.
TR_INLINE void multiply_strips(tr_dtype stored, bool is_packed, strip *s)
{
    const bool has_all_tiles = LANE_IS_F32 && VEC_IS_CURRENT;
    tr_product *p = &s->product;
    for (int64_t left = p->rows;;) {
        int64_t rows = left >= TILE_ROWS ? TILE_ROWS : tr_min64(left, has_all_tiles ? 5 : 2);
        if (rows == TILE_ROWS)
            multiply_tiles(stored, is_packed, TILE_ROWS, s);
        else if (has_all_tiles && rows == 5)
            multiply_tiles(stored, is_packed, 5, s);
        else if (has_all_tiles && rows == 4)
            multiply_tiles(stored, is_packed, 4, s);
        else if (has_all_tiles && rows == 3)
            multiply_tiles(stored, is_packed, 3, s);
        else if (rows == 2)
            multiply_tiles(stored, is_packed, 2, s);
        else
            multiply_tiles(stored, is_packed, 1, s);
        left -= rows;
        if (left == 0)
            return;
        p->a = tr_rows_from(p->a, rows);
        p->sums = tr_rows_from(p->sums, rows);
    }
}

static void by_panels(const tr_product *product, const tr_panels *b)
{
    multiply_strips(LANE_DTYPE, true,
                    &(strip){.product = *product, .b = b->data, .panel_stride = b->stride});
}

// For a b narrower than a tile.
static void sweep_through_panel(const tr_product *sweep, const tr_matrix *b, const float *scale)
{
    _Alignas(CACHE_LINE) char panel[NEAR_SWEEP * TR_PANEL_ROW_BYTES];
    const tr_scales one_group = {{.data = (char *)scale}, &(int32_t){0}};
    pack_any(panel, b, scale ? &one_group : NULL, 0, sweep->depth, 0, sweep->cols);
    by_panels(sweep, &(tr_panels){.data = panel});
}

static void by_rows(const tr_product *product, const tr_matrix *b, const tr_scales *scales)
{
    int64_t most = !scales && tr_abs64(b->row_stride) <= NEAR_ROW_BYTES ? NEAR_SWEEP : SWEEP;
    for (int64_t k = 0; k < product->depth; k += most) {
        const tr_matrix part = tr_matrix_from(*b, k, 0);
        const tr_rows rows = tr_rows_of(&part);
        strip s = {*product,
                   rows.data,
                   rows.stride,
                   weight_bytes(b->dtype, PANEL_COLUMNS),
                   scales ? scales_at(scales, k, 0) : NULL,
                   most * rows.stride};
        s.product.a.data += k * ELEMENT_BYTES;
        s.product.depth = tr_min64(most, product->depth - k);
        s.product.accumulates |= k > 0;
        if (product->cols < PANEL_COLUMNS)
            sweep_through_panel(&s.product, &part, s.scale);
        else
            WITH_STORED(b->dtype, multiply_strips, false, &s);
    }
}
