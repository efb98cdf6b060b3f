// The map loop that costs least code. A function brings only a loop over vectors of the lane's own
// dtype; one driver, which all share, finds the rows, converts other dtypes and handles the ends.
#pragma once

#include "backend/cpu/kernels/lane.h"
#include "backend/cpu/kernels/loops.h"

#include <math.h>

enum { STRIP_VECTORS = 32 };

typedef struct {
    const char *data;
    int64_t step; // bytes from one vector to the next
} strip_input;

typedef void strip_loop(char *out, const strip_input *in, int64_t vectors);

// Inputs that the compiler can keep in registers, since no store can change them.
typedef struct {
    strip_input in[TR_MAX_INPUTS];
} strip_cursor;

TR_INLINE strip_cursor begin_strip(const strip_input *in, int inputs)
{
    strip_cursor c = {0};
    for (int i = 0; i < inputs; i++)
        c.in[i] = in[i];
    return c;
}

TR_INLINE const char *advance(strip_input *in)
{
    in->data += in->step;
    return in->data - in->step;
}

TR_INLINE lane compute_next(lane (*formula)(const lane *), int inputs, strip_cursor *c)
{
    lane x[TR_MAX_INPUTS];
    for (int i = 0; i < inputs; i++)
        x[i] = (lane)vec_load(advance(&c->in[i]));
    return formula(x);
}

TR_INLINE void run_strip(lane (*formula)(const lane *), int inputs, char *out,
                         const strip_input *in, int64_t vectors)
{
    strip_cursor c = begin_strip(in, inputs);
#pragma GCC unroll 1
    for (int64_t v = 0; v < vectors; v++) {
        vec_prefetch(out, v * VEC_BYTES + PREFETCH_DISTANCE);
        vec_store(out + v * VEC_BYTES, (vu8)compute_next(formula, inputs, &c), false);
    }
}

TR_INLINE void widen_strip(tr_dtype dtype, lane *to, const char *from, int64_t vectors)
{
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; v++)
        to[v] = lane_load(dtype, from + v * VEC_BYTES / 2);
}

TR_INLINE void narrow_strip(tr_dtype dtype, char *to, const lane *from, int64_t vectors)
{
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; v++)
        lane_store(dtype, to + v * VEC_BYTES / 2, from[v], false);
}

TR_INLINE bool is_half(tr_dtype dtype)
{
    return LANE_DTYPE == TR_F32 && tr_dtype_in(dtype, TR_HALVES);
}

// A repeated value, with any NaN as one that vf32_join_bf16 keeps if the result is bf16.
TR_INLINE lane joinable(lane repeated, tr_dtype result)
{
    return result == TR_BF16 && repeated[0] != repeated[0] ? (lane)((vf32){0} + NAN) : repeated;
}

TR_INLINE char *element_at(const tr_rows *rows, int64_t row, int64_t col)
{
    return rows->data + row * rows->stride + col * tr_dtype_size(rows->dtype);
}

TR_INLINE strip_input fetch_strip(const tr_rows *in, int64_t row, int64_t col, int64_t vectors,
                                  lane *buffer)
{
    if (in->repeats && in->dtype == TR_BOOL) {
        memset(buffer, *element_at(in, row, 0), VEC_BYTES);
        return (strip_input){(const char *)buffer, 0};
    }
    if (in->repeats) {
        buffer[0] =
            lane_repeat(is_half(in->dtype) ? in->dtype : LANE_DTYPE, element_at(in, row, 0));
        return (strip_input){(const char *)buffer, 0};
    }
    const char *from = element_at(in, row, col);
    if (!is_half(in->dtype))
        return (strip_input){from, LANES * tr_dtype_size(in->dtype)};
    if (in->dtype == TR_F16)
        widen_strip(TR_F16, buffer, from, vectors);
    else
        widen_strip(TR_BF16, buffer, from, vectors);
    return (strip_input){(const char *)buffer, VEC_BYTES};
}

static void compute_strip(strip_loop *loop, int inputs, const tr_rows *operand, int64_t row,
                          int64_t col, int64_t vectors, char *to)
{
    lane buffer[1 + TR_MAX_INPUTS][STRIP_VECTORS];
    strip_input in[TR_MAX_INPUTS];
    for (int i = 0; i < inputs; i++)
        in[i] = fetch_strip(&operand[1 + i], row, col, vectors, buffer[1 + i]);
    tr_dtype dtype = operand[0].dtype;
    loop(is_half(dtype) ? (char *)buffer[0] : to, in, vectors);
    if (is_half(dtype) && dtype == TR_F16)
        narrow_strip(TR_F16, to, buffer[0], vectors);
    else if (is_half(dtype))
        narrow_strip(TR_BF16, to, buffer[0], vectors);
}

// As compute_strip, for pairs of vectors of bf16. Even and odd elements part without a shuffle.
static void compute_split_strip(strip_loop *loop, int inputs, const tr_rows *operand, int64_t row,
                                int64_t col, int64_t vectors)
{
    vf32 buffer[1 + TR_MAX_INPUTS][STRIP_VECTORS];
    strip_input in[TR_MAX_INPUTS];
    for (int i = 1; i <= inputs; i++) {
        const tr_rows *rows = &operand[i];
        const char *from = element_at(rows, row, rows->repeats ? 0 : col);
        in[i - 1] = (strip_input){(const char *)buffer[i], rows->repeats ? 0 : VEC_BYTES};
        if (rows->repeats) {
            buffer[i][0] = (vf32)joinable(lane_repeat(rows->dtype, from), TR_BF16);
            continue;
        }
#pragma GCC unroll 2
        for (int64_t v = 0; v < vectors; v += 2) {
            vec_prefetch(from, v * VEC_BYTES / 2 + PREFETCH_DISTANCE);
            vf32_split_bf16(vec_load(from + v * VEC_BYTES / 2), &buffer[i][v]);
        }
    }
    loop((char *)buffer[0], in, vectors);
    char *to = element_at(operand, row, col);
    for (int64_t v = 0; v < vectors; v += 2)
        vec_store(to + v * VEC_BYTES / 2, vf32_join_bf16(&buffer[0][v]), false);
}

TR_INLINE bool is_only_bf16(const tr_rows *operand, int inputs)
{
    bool is_bf16 = LANE_DTYPE == TR_F32 && VEC_IS_CURRENT && operand[0].dtype == TR_BF16;
    for (int i = 1; i <= inputs; i++)
        is_bf16 &=
            operand[i].dtype == TR_BF16 || (operand[i].repeats && operand[i].dtype == TR_F32);
    return is_bf16;
}

// A ragged end is a whole vector that overlaps the body. It is computed before anything is stored,
// in case the output is an input.
static __attribute__((noinline)) void
map_by_strips(strip_loop *loop, int inputs, const tr_rows *operand, int64_t rows, int64_t cols)
{
    int64_t most = cols;
    for (int i = 0; i <= inputs; i++)
        most = is_half(operand[i].dtype) && !operand[i].repeats ? STRIP_VECTORS * LANES : most;
    const bool splits = is_only_bf16(operand, inputs);
    for (int64_t row = 0; row < rows; row++) {
        char end[VEC_BYTES];
        if (cols % LANES)
            compute_strip(loop, inputs, operand, row, cols - LANES, 1, end);
        for (int64_t col = 0; col + LANES <= cols; col += most) {
            int64_t vectors = tr_min64(cols - col, most) / LANES;
            if (splits && vectors % 2 == 0)
                compute_split_strip(loop, inputs, operand, row, col, vectors);
            else
                compute_strip(loop, inputs, operand, row, col, vectors,
                              element_at(operand, row, col));
        }
        if (cols % LANES)
            memcpy(element_at(operand, row, cols - LANES), end,
                   (size_t)(LANES * tr_dtype_size(operand[0].dtype)));
    }
}
