// The last pass of the row step: a piece of the output from a piece of the input and two
// statistics of each line, on one float lane type.
#pragma once

#include "backend/cpu/kernels/lane.h"
#include "backend/cpu/kernels/loops.h"

typedef enum {
    EMIT_SCALED,   // x * b, where x has the lane's dtype
    EMIT_GRADIENT, // x * b - weight, likewise
    EMIT_SHIFTED,  // x - a - b
    EMIT_WEIGHTED, // x * b * weight
    EMIT_AFFINE,   // (x - a) * b * weight + bias
} emission;

// x has out's dtype unless said otherwise. weight and bias share out's or the lane's; an absent one
// has no data. Rows narrower than a vector have room for one, and so has each array.
typedef struct {
    tr_rows out, x, weight, bias;
    int64_t rows, cols, runs; // as in tr_cursor
    bool is_across, streams;
    const scalar *a, *b;
    int64_t x_ahead, out_ahead; // bytes to what is worth prefetching meanwhile
} emit_piece;

// Constants, so that each use is compiled on its own.
typedef struct {
    emission emission;
    tr_dtype out, x, weight;
    bool is_across;
} emit_form;

// One row of a factor. If it repeats, it is a vector with a size of 0.
typedef struct {
    const char *data;
    int64_t size;
} factor_row;

typedef struct {
    const char *x;
    factor_row weight, bias;
    lane a, b;
} emit_inputs;

TR_INLINE factor_row factor_at(tr_dtype dtype, const tr_rows *rows, int64_t row, scalar if_absent,
                               lane *copies)
{
    const char *data = rows->data ? rows->data + row * rows->stride : NULL;
    if (data && !rows->repeats)
        return (factor_row){data, stored_size(dtype)};
    const lane each = data ? lane_repeat(dtype, data) : lane_of(if_absent);
    for (int64_t at = 0; at < VEC_BYTES; at += LANES * stored_size(dtype))
        lane_store(dtype, (char *)copies + at, each, false);
    return (factor_row){(const char *)copies, 0};
}

TR_INLINE lane formula(emission e, lane x, lane a, lane b, lane weight, lane bias)
{
    if (e == EMIT_SCALED)
        return x * b;
    if (e == EMIT_SHIFTED)
        return x - a - b;
    if (e == EMIT_GRADIENT)
        return lane_fma(x, b, -weight);
    return e == EMIT_WEIGHTED ? x * b * weight : lane_fma((x - a) * b, weight, bias);
}

TR_INLINE bool has_weight(emission e)
{
    return e != EMIT_SCALED && e != EMIT_SHIFTED;
}

TR_INLINE lane emitted(emit_form form, const emit_piece *p, const emit_inputs *in, int64_t col)
{
    const emission e = form.emission;
    lane x = lane_load(form.x, in->x + col * stored_size(form.x));
    return formula(
        e, x, form.is_across ? (lane)vec_load(p->a + col) : in->a,
        form.is_across ? (lane)vec_load(p->b + col) : in->b,
        has_weight(e) ? lane_load(form.weight, in->weight.data + col * in->weight.size) : x,
        e == EMIT_AFFINE ? lane_load(form.weight, in->bias.data + col * in->bias.size) : x);
}

// A whole vector of bf16 is its even elements and its odd ones, which convert in half the time.
TR_INLINE bool emits_pairs(emit_form form)
{
    return form.x == TR_BF16 && form.weight == TR_BF16 && !form.is_across;
}

TR_INLINE vu8 emitted_pairs(emission e, const emit_inputs *in, int64_t col)
{
    vf32 x[2];
    vf32 weight[2];
    vf32 bias[2];
    vu8 given = vec_load(in->x + col * stored_size(TR_BF16));
    vf32_split_bf16(given, x);
    vf32_split_bf16(has_weight(e) ? vec_load(in->weight.data + col * in->weight.size) : given,
                    weight);
    vf32_split_bf16(e == EMIT_AFFINE ? vec_load(in->bias.data + col * in->bias.size) : given, bias);
    for (int k = 0; k < 2; k++)
        x[k] = (vf32)formula(e, (lane)x[k], in->a, in->b, (lane)weight[k], (lane)bias[k]);
    return vf32_join_bf16(x);
}

// The last vector may overlap the one before. It is computed first, since out may be x.
TR_INLINE void emit_row(emit_form form, const emit_piece *p, int64_t row, int64_t line)
{
    lane copies[2];
    emit_inputs in = {.x = p->x.data + row * p->x.stride,
                      .a = lane_of(form.is_across ? 0 : p->a[line]),
                      .b = lane_of(form.is_across ? 0 : p->b[line])};
    if (has_weight(form.emission))
        in.weight = factor_at(form.weight, &p->weight, row, 1, &copies[0]);
    if (form.emission == EMIT_AFFINE)
        in.bias = factor_at(form.weight, &p->bias, row, -0.0F, &copies[1]);
    char *out = p->out.data + row * p->out.stride;
    int64_t size = stored_size(form.out);
    int64_t last_col = tr_max64(p->cols - LANES, 0);
    lane last = emitted(form, p, &in, last_col);
    const int64_t per_line = CACHE_LINE / size;
    const int64_t step = emits_pairs(form) ? 2 * LANES : LANES;
    int64_t col = 0;
    for (; col + per_line <= p->cols; col += per_line) {
        vec_prefetch(in.x + col * stored_size(form.x), p->x_ahead);
        if (!p->streams)
            vec_prefetch(out + col * size, p->out_ahead);
#pragma GCC unroll 4
        for (int64_t at = 0; at < per_line; at += step) {
            char *to = out + (col + at) * size;
            if (emits_pairs(form))
                vec_store(to, emitted_pairs(form.emission, &in, col + at), p->streams);
            else
                lane_store(form.out, to, emitted(form, p, &in, col + at), p->streams);
        }
    }
    if (col == p->cols)
        return;
#pragma GCC unroll 1
    for (; col < last_col; col += LANES)
        lane_store(form.out, out + col * size, emitted(form, p, &in, col), p->streams);
    lane_store(form.out, out + last_col * size, last, p->streams);
}

TR_INLINE void emit_as(emission e, const emit_piece *shared, tr_dtype out, tr_dtype weight)
{
    const emit_piece p = *shared; // a copy, which no store can change
    tr_dtype x = e == EMIT_SCALED || e == EMIT_GRADIENT ? LANE_DTYPE : out;
    if (p.is_across)
        for (int64_t row = 0; row < p.rows; row++)
            emit_row((emit_form){e, out, x, weight, true}, &p, row, 0);
    else
        for (int64_t row = 0, line = 0; row < p.rows; line++)
            for (int64_t end = row + p.runs; row < end; row++)
                emit_row((emit_form){e, out, x, weight, false}, &p, row, line);
}

TR_INLINE void emit_narrow(emission e, const emit_piece *p, tr_dtype out)
{
    if ((e == EMIT_WEIGHTED || e == EMIT_AFFINE) && p->weight.dtype == LANE_DTYPE)
        emit_as(e, p, out, LANE_DTYPE);
    else
        emit_as(e, p, out, out);
}

TR_INLINE void emit_any(emission e, const emit_piece *p)
{
    const bool widens = sizeof(scalar) == sizeof(float);
    if (widens && p->out.dtype == TR_F16)
        emit_narrow(e, p, TR_F16);
    else if (widens && p->out.dtype == TR_BF16)
        emit_narrow(e, p, TR_BF16);
    else
        emit_as(e, p, LANE_DTYPE, LANE_DTYPE);
}

static void emit(emission e, const emit_piece *p)
{
    switch (e) {
    case EMIT_SCALED:
        emit_any(EMIT_SCALED, p);
        break;
    case EMIT_GRADIENT:
        emit_any(EMIT_GRADIENT, p);
        break;
    case EMIT_SHIFTED:
        emit_any(EMIT_SHIFTED, p);
        break;
    case EMIT_WEIGHTED:
        emit_any(EMIT_WEIGHTED, p);
        break;
    case EMIT_AFFINE:
        emit_any(EMIT_AFFINE, p);
    }
}
