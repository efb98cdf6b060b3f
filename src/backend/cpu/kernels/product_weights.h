// Loading b for the loops of product.h, and packing it. Define first what lane.h needs.
#pragma once

#include "backend/cpu/kernels/lane.h"
#include "backend/cpu/kernels/move.h"
#include "backend/cpu/kernels/product.h"
#include "backend/cpu/kernels/vec_dot.h"

#define ELEMENT_BYTES (VEC_BYTES / LANES)
#define LANE_IS_F32 tr_dtype_in(LANE_DTYPE, TR_SET(TR_F32))
#define PANEL_COLUMNS (2 * LANES)
#define PLACE(i) (i) // for EACH_SCALAR

// Runs `call(stored, ...)` with b's dtype as a constant.
#define WITH_STORED(dtype, call, ...)          \
    do {                                       \
        if (!LANE_IS_F32 || (dtype) == TR_F32) \
            call(LANE_DTYPE, __VA_ARGS__);     \
        else if ((dtype) == TR_F16)            \
            call(TR_F16, __VA_ARGS__);         \
        else if ((dtype) == TR_BF16)           \
            call(TR_BF16, __VA_ARGS__);        \
        else if ((dtype) == TR_I8)             \
            call(TR_I8, __VA_ARGS__);          \
        else                                   \
            call(TR_I4, __VA_ARGS__);          \
    } while (0)

TR_INLINE bool is_quantised(tr_dtype stored)
{
    return stored == TR_I8 || stored == TR_I4;
}

TR_INLINE int64_t weight_bytes(tr_dtype stored, int64_t count)
{
    return tr_in_bytes(stored, count * tr_dtype_size(stored));
}

// Before their scales.
TR_INLINE lane load_weights(tr_dtype stored, const char *from)
{
    if (is_quantised(stored))
        return (lane)(stored == TR_I8 ? vf32_load_i8(from) : vf32_load_i4(from));
    return lane_load(stored, from);
}

// The scales of row k from column `col` on, for pack and by_rows.
TR_INLINE const float *scales_at(const tr_scales *scales, int64_t k, int64_t col)
{
    return (const float *)tr_rows_from(scales->rows, scales->group[k / TR_MATMUL_SPAN]).data + col;
}

// Rows [first, depth) of the panel that starts at column `col`, from any b.
static void pack_any(char *panel, const tr_matrix *b, const tr_scales *scales, int64_t first,
                     int64_t depth, int64_t col, int64_t cols)
{
    const tr_rows rows = {panel + first * TR_PANEL_ROW_BYTES, TR_PANEL_ROW_BYTES, LANE_DTYPE,
                          false};
    const tr_matrix part = tr_matrix_from(*b, first, col);
    if (cols < PANEL_COLUMNS)
        memset(rows.data, 0, (size_t)((depth - first) * TR_PANEL_ROW_BYTES));
    tr_fetch_matrix(&rows, &part, depth - first, cols);
    for (int64_t k = first; scales && k < depth; k++)
        for (int64_t i = 0; i < cols; i++)
            ((float *)(panel + k * TR_PANEL_ROW_BYTES))[i] *= scales_at(scales, k, col)[i];
}

// Whole panels from dense rows. Reads b in the order of its memory.
TR_INLINE void pack_rows(tr_dtype stored, const tr_panels *to, const tr_rows *b,
                         const tr_scales *scales, int64_t depth, int64_t cols)
{
    enum { ROWS_AT_ONCE = 8 }; // so that each visit to a panel fills several cache lines
    for (int64_t first = 0; first < depth; first += ROWS_AT_ONCE) {
        char *panel = to->data;
        for (int64_t col = 0; col < cols; col += PANEL_COLUMNS, panel += to->stride) {
            for (int64_t k = first; k < tr_min64(first + ROWS_AT_ONCE, depth); k++) {
                const char *from = b->data + k * b->stride + weight_bytes(stored, col);
                vec_prefetch(from, b->stride * 2 * ROWS_AT_ONCE);
                for (int64_t v = 0; v < 2; v++) {
                    lane w = load_weights(stored, from + weight_bytes(stored, v * LANES));
                    if (is_quantised(stored))
                        w *= (lane)vec_load(scales_at(scales, k, col + v * LANES));
                    vec_store(panel + k * TR_PANEL_ROW_BYTES + v * VEC_BYTES, (vu8)w, false);
                }
            }
        }
    }
}

// Rows [k, end) of half a panel, from the columns at `from`.
TR_INLINE void pack_half(tr_dtype stored, char *half, const char *from, int64_t stride,
                         const float *scale, int64_t k, int64_t end)
{
#pragma GCC unroll 8
    for (int64_t i = 0; i < F32_LANES; i++)
        vec_prefetch_run(from, (i + PANEL_COLUMNS) * stride + weight_bytes(stored, k),
                         weight_bytes(stored, TR_MATMUL_SPAN));
    for (; k < end; k += F32_LANES) {
        vu8 v[F32_LANES];
#pragma GCC unroll 8
        for (int64_t i = 0; i < F32_LANES; i++)
            v[i] = (vu8)load_weights(stored, from + i * stride + weight_bytes(stored, k));
        vec_transpose_f32(v);
#pragma GCC unroll 8
        for (int64_t i = 0; i < F32_LANES; i++)
            vec_store(half + (k + i) * TR_PANEL_ROW_BYTES,
                      is_quantised(stored) ? (vu8)((vf32)v[i] * (vf32)vec_load(scale)) : v[i],
                      false);
    }
}

// Whole panels of f32 from dense columns, whose depth is a multiple of the vector's length.
TR_INLINE void pack_columns(tr_dtype stored, const tr_panels *to, const tr_rows *b,
                            const tr_scales *scales, int64_t depth, int64_t cols)
{
    char *panel = to->data;
    for (int64_t first = 0; first < cols; first += PANEL_COLUMNS, panel += to->stride)
        for (int64_t k = 0; k < depth; k += TR_MATMUL_SPAN)
            for (int64_t i = 0; i < PANEL_COLUMNS; i += F32_LANES)
                pack_half(stored, panel + i * ELEMENT_BYTES, tr_rows_from(*b, first + i).data,
                          b->stride, is_quantised(stored) ? scales_at(scales, k, first + i) : NULL,
                          k, tr_min64(k + TR_MATMUL_SPAN, depth));
}

static void pack(const tr_panels *to, const tr_matrix *b, const tr_scales *scales, int64_t depth,
                 int64_t cols)
{
    const tr_matrix columns = tr_transposed(*b);
    bool loads = scales || tr_compute_dtype(b->dtype) == LANE_DTYPE;
    int64_t whole_cols = cols - cols % PANEL_COLUMNS;
    int64_t done = 0; // rows of the whole panels
    if (loads && tr_has_dense_rows(b)) {
        const tr_rows rows = tr_rows_of(b);
        done = depth;
        WITH_STORED(b->dtype, pack_rows, to, &rows, scales, done, whole_cols);
    } else if (loads && LANE_IS_F32 && tr_has_dense_rows(&columns)) {
        const tr_rows rows = tr_rows_of(&columns);
        done = depth - depth % F32_LANES;
        WITH_STORED(b->dtype, pack_columns, to, &rows, scales, done, whole_cols);
    }
    for (int64_t col = done == depth ? whole_cols : 0; col < cols; col += PANEL_COLUMNS)
        pack_any(to->data + col / PANEL_COLUMNS * to->stride, b, scales,
                 col < whole_cols ? done : 0, depth, col, tr_min64(PANEL_COLUMNS, cols - col));
}
