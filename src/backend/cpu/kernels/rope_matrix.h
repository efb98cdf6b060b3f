// R(x) = x @ matrix for a strip of rows, in one lane type. For rope_loops.h.
//
// The matrix is packed as panels two vectors wide, each with a list of its rows that are not all
// zero. Rotation matrices are nearly all zeros, and skipping those changes nothing if x is finite.
#pragma once

#include "backend/cpu/kernels/lane.h"
#include "backend/cpu/kernels/rope.h"

#include <stdlib.h>

#define PANEL (2 * LANES)

// A panel is `width` pairs of vectors, then its list: a count and that many row numbers.
TR_INLINE int64_t panel_bytes(int64_t width)
{
    return width * 2 * VEC_BYTES + tr_round_up((width + 1) * (int64_t)sizeof(int32_t), VEC_BYTES);
}

TR_INLINE void pack_panel(char *packed, const tr_view *matrix, const char *data, int64_t first)
{
    int64_t width = matrix->shape[0];
    int64_t size = tr_dtype_size(matrix->dtype);
    scalar *values = (scalar *)packed;
    int32_t *list = (int32_t *)(values + width * PANEL);
    list[0] = 0;
    for (int64_t i = 0; i < width; i++, values += PANEL) {
        bool is_used = false;
        for (int64_t j = 0; j < PANEL; j++) {
            int64_t at = i * matrix->stride[0] + (first + j) * matrix->stride[1];
            values[j] = first + j < width ? scalar_load(matrix->dtype, data + at * size) : 0;
            is_used |= values[j] != 0;
        }
        if (is_used)
            list[++list[0]] = (int32_t)i;
    }
}

static char *pack_matrix(const tr_view *matrix, const char *data)
{
    int64_t width = matrix->shape[0];
    int64_t panels = tr_ceil_div(width, PANEL);
    char *packed = aligned_alloc(VEC_BYTES, (size_t)(panels * panel_bytes(width)));
    for (int64_t panel = 0; packed && panel < panels; panel++)
        pack_panel(packed + panel * panel_bytes(width), matrix, data, panel * PANEL);
    return packed;
}

TR_INLINE void multiply_panel(scalar *product, const scalar *x, int64_t stride, const lane *panel,
                              int64_t width, bool skips_zeros)
{
    const int32_t *list = (const int32_t *)(panel + 2 * width);
    lane sum[TR_ROPE_MATRIX_ROWS][2] = {{{0}}};
    for (int64_t k = 0; k < (skips_zeros ? list[0] : width); k++) {
        int64_t i = skips_zeros ? list[1 + k] : k;
#pragma GCC unroll 6
        for (int row = 0; row < TR_ROPE_MATRIX_ROWS; row++) {
            lane factor = lane_of(x[row * stride + i]);
            sum[row][0] = lane_fma(factor, panel[2 * i], sum[row][0]);
            sum[row][1] = lane_fma(factor, panel[2 * i + 1], sum[row][1]);
        }
    }
#pragma GCC unroll 6
    for (int row = 0; row < TR_ROPE_MATRIX_ROWS; row++) {
        *(lane *)(product + row * stride) = sum[row][0];
        *(lane *)(product + row * stride + LANES) = sum[row][1];
    }
}

static bool all_finite(const scalar *x, int64_t count)
{
    lane_mask is_odd = {0};
    for (int64_t i = 0; i < count; i += LANES)
        is_odd |= *(const lane *)(x + i) * 0 != 0;
    for (int i = 0; i < SCALARS; i++)
        if (is_odd[i])
            return false;
    return true;
}

// Elements from one row of the strip's buffers to the next.
TR_INLINE int64_t product_stride(int64_t width)
{
    return tr_round_up(width, PANEL);
}

// Leaves the products in the strip's buffer.
static void multiply_strip(const tr_strips *s)
{
    int64_t stride = product_stride(s->width);
    int64_t rows = tr_round_up(s->rows, TR_ROPE_MATRIX_ROWS);
    scalar *x = (scalar *)s->x_buffer;
    int64_t filled = stride == s->width ? s->rows : 0;
    memset(x + filled * stride, 0, (size_t)((rows - filled) * stride * LANE_SIZE));
    tr_convert_rows(&(tr_rows){s->x_buffer, stride * LANE_SIZE, LANE_DTYPE, false},
                    &s->operand[TR_ROPE_X], s->rows, s->width, false);
    bool skips_zeros = all_finite(x, rows * stride);
    const char *panel = s->matrix;
    for (int64_t first = 0; first < s->width; first += PANEL, panel += panel_bytes(s->width)) {
        for (int64_t row = 0; row < rows; row += TR_ROPE_MATRIX_ROWS) {
            scalar *product = (scalar *)s->product_buffer + row * stride + first;
            if (skips_zeros)
                multiply_panel(product, x + row * stride, stride, (const lane *)panel, s->width,
                               true);
            else
                multiply_panel(product, x + row * stride, stride, (const lane *)panel, s->width,
                               false);
        }
    }
}
