// The rotary loops of one lane type, exported as ROPE_LOOPS. For rope_<dtype>.c.
#pragma once

#include "backend/cpu/kernels/rope_matrix.h"

// Within each 16-byte part, the even scalars of one vector and then those of another.
#define PART_SCALARS (16 / LANE_SIZE)
#define EVEN(i)                                                   \
    ((i) / PART_SCALARS * PART_SCALARS + 2 * (i) % PART_SCALARS + \
     2 * (i) / PART_SCALARS % 2 * SCALARS)
#define ODD(i) (EVEN(i) + 1)

// What is known when a loop is compiled.
typedef struct {
    tr_dtype dtype;
    tr_rope_mode mode; // never QUARTER: that is HALF on each half
    int vectors;       // in a unit
} rope_form;

typedef struct {
    char *out;
    const char *x, *cos, *sin, *product;
    int64_t part;
    int64_t x_ahead, out_ahead; // bytes to the later row that is worth prefetching
} rope_row;

// Consecutive elements. Two vectors of bf16 are split: the even elements and the odd ones.
typedef struct {
    lane v[2];
} unit;

// These modes make two units of results at a time, `part` elements apart; the others make one.
TR_INLINE bool pairs_parts(rope_form form)
{
    return form.mode == TR_ROPE_HALF || form.mode == TR_ROPE_INTERLEAVE_HALF;
}

TR_INLINE bool splits(rope_form form)
{
    return form.dtype == TR_BF16 && form.vectors == 2;
}

TR_INLINE int64_t unit_length(rope_form form)
{
    return form.vectors * LANES;
}

TR_INLINE unit load_unit(rope_form form, tr_dtype dtype, const char *row, int64_t at)
{
    unit x = {{{0}}};
    if (splits(form))
        vf32_split_bf16(vec_load(row + at * stored_size(dtype)), (vf32 *)x.v);
    for (int v = 0; !splits(form) && v < form.vectors; v++)
        x.v[v] = lane_load(dtype, row + (at + v * LANES) * stored_size(dtype));
    return x;
}

TR_INLINE unit blend(rope_form form, const rope_row *r, int64_t at, unit x, unit rotated)
{
    unit cos = load_unit(form, form.dtype, r->cos, at);
    unit sin = load_unit(form, form.dtype, r->sin, at);
    return (unit){{lane_fma(rotated.v[0], sin.v[0], x.v[0] * cos.v[0]),
                   lane_fma(rotated.v[1], sin.v[1], x.v[1] * cos.v[1])}};
}

TR_INLINE unit turned(rope_form form, const rope_row *r, int64_t at, unit x)
{
    if (form.mode == TR_ROPE_MATRIX)
        return load_unit(form, LANE_DTYPE, r->product, at);
    return splits(form) ? (unit){{-x.v[1], x.v[0]}}
                        : (unit){{lane_turn_pairs(x.v[0]), lane_turn_pairs(x.v[1])}};
}

// The even scalars of two consecutive vectors, and the odd ones. No shuffle crosses parts.
TR_INLINE void load_pairs(const char *from, lane x[2])
{
    const lane a = (lane)vec_load_parts(from, 32);
    const lane b = (lane)vec_load_parts(from + 16, 32);
    x[0] = LANE_SHUFFLE(a, b, EVEN);
    x[1] = LANE_SHUFFLE(a, b, ODD);
}

// The even elements of two consecutive units, and the odd ones.
TR_INLINE void load_interleaved(rope_form form, const char *from, unit *a, unit *b)
{
    lane words[2];
    if (splits(form))
        load_pairs(from, words);
    for (int64_t v = 0; v < form.vectors; v++, from += 2 * LANES * stored_size(form.dtype)) {
        lane x[2];
        if (form.dtype == LANE_DTYPE)
            load_pairs(from, x);
        else if (form.dtype == TR_BF16)
            vf32_split_bf16(splits(form) ? (vu8)words[v] : vec_load(from), (vf32 *)x);
        for (int k = 0; form.dtype == TR_F16 && k < 2; k++)
            x[k] = (lane)widen_f16(__builtin_convertvector((vu32)vec_load(from) >> 16 * k, vhalf));
        a->v[v] = x[0];
        b->v[v] = x[1];
    }
}

TR_INLINE void rotate_units(rope_form form, const rope_row *r, int64_t at, unit result[2])
{
    unit a = load_unit(form, form.dtype, r->x, at);
    if (!pairs_parts(form)) {
        result[0] = blend(form, r, at, a, turned(form, r, at, a));
        return;
    }
    unit b = load_unit(form, form.dtype, r->x, at + r->part);
    if (form.mode == TR_ROPE_INTERLEAVE_HALF)
        load_interleaved(form, r->x + 2 * at * stored_size(form.dtype), &a, &b);
    result[0] = blend(form, r, at, a, (unit){{-b.v[0], -b.v[1]}});
    result[1] = blend(form, r, at + r->part, b, a);
}

TR_INLINE void store_units(rope_form form, const rope_row *r, int64_t at, const unit result[2],
                           bool streams)
{
    for (int k = 0; k < 1 + pairs_parts(form); k++) {
        char *to = r->out + (at + k * r->part) * stored_size(form.dtype);
        if (splits(form))
            vec_store(to, vf32_join_bf16((const vf32 *)result[k].v), streams);
        for (int v = 0; !splits(form) && v < form.vectors; v++)
            lane_store(form.dtype, to + v * LANES * stored_size(form.dtype), result[k].v[v],
                       streams);
    }
}

// A ragged end is a whole unit that overlaps the body, computed first in case out is x.
TR_INLINE void rotate_row(rope_form form, const rope_row *r, bool is_ragged, bool streams)
{
    const int64_t length = unit_length(form);
    const int64_t size = stored_size(form.dtype) * (pairs_parts(form) ? 2 : 1);
    unit end[2] = {{{{0}}}};
    if (is_ragged)
        rotate_units(form, r, r->part - length, end);
    int64_t at = 0;
    do {
        for (int64_t line = 0; line < length * size; line += CACHE_LINE) {
            vec_prefetch(r->x, r->x_ahead + at * size + line);
            if (!streams)
                vec_prefetch(r->out, r->out_ahead + at * size + line);
        }
        unit result[2];
        rotate_units(form, r, at, result);
        store_units(form, r, at, result, streams);
        at += length;
    } while (at + length <= r->part);
    if (is_ragged)
        store_units(form, r, r->part - length, end, false);
}

// Parts shorter than a vector, element by element.
TR_INLINE void rotate_short_row(rope_form form, const rope_row *r)
{
    const int64_t size = stored_size(form.dtype);
    int64_t width = pairs_parts(form) ? 2 * r->part : r->part;
    int64_t apart = pairs_parts(form) ? r->part : 1;
    for (int64_t pair = 0; pair < width / 2; pair++) {
        int64_t at = pairs_parts(form) ? pair : 2 * pair;
        bool is_split = form.mode == TR_ROPE_HALF;
        scalar x[] = {
            scalar_load(form.dtype, r->x + (is_split ? at : 2 * pair) * size),
            scalar_load(form.dtype, r->x + (is_split ? at + apart : 2 * pair + 1) * size)};
        for (int k = 0; k < 2; k++, at += apart) {
            scalar rotated = form.mode == TR_ROPE_MATRIX ? ((const scalar *)r->product)[at]
                             : k                         ? x[0]
                                                         : -x[1];
            scalar_store(form.dtype, r->out + at * size,
                         x[k] * scalar_load(form.dtype, r->cos + at * size) +
                             rotated * scalar_load(form.dtype, r->sin + at * size));
        }
    }
}

TR_INLINE int64_t part_length(const tr_strips *s)
{
    bool is_whole = s->mode == TR_ROPE_INTERLEAVE || s->mode == TR_ROPE_MATRIX;
    return s->width / (is_whole ? 1 : s->mode == TR_ROPE_QUARTER ? 4 : 2);
}

typedef enum { SHORT_ROWS, RAGGED_ROWS, WHOLE_ROWS, STREAMED_ROWS } row_kind;

TR_INLINE void rotate_rows(rope_form form, rope_row r, const tr_strips *s, row_kind kind)
{
    // Copies, which no store can change.
    const int64_t out_stride = s->operand[TR_ROPE_OUT].stride;
    const int64_t x_stride = s->operand[TR_ROPE_X].stride;
    const int64_t cos_stride = s->operand[TR_ROPE_COS].stride;
    const int64_t sin_stride = s->operand[TR_ROPE_SIN].stride;
    for (int64_t rows = s->rows; rows > 0; rows--) {
        if (kind == SHORT_ROWS)
            rotate_short_row(form, &r);
        else
            rotate_row(form, &r, kind == RAGGED_ROWS, kind == STREAMED_ROWS);
        r.out += out_stride;
        r.x += x_stride;
        r.cos += cos_stride;
        r.sin += sin_stride;
        if (form.mode == TR_ROPE_MATRIX)
            r.product += product_stride(r.part) * LANE_SIZE;
    }
}

TR_INLINE row_kind kind_of_rows(rope_form form, const tr_strips *s, const rope_row *first)
{
    if (form.vectors == 1 && first->part < LANES)
        return SHORT_ROWS;
    if (form.vectors == 1 || first->part % unit_length(form) != 0)
        return RAGGED_ROWS;
    int64_t bytes = first->part * (pairs_parts(form) ? 2 : 1) * stored_size(form.dtype);
    uintptr_t edges = (uintptr_t)first->out | (uintptr_t)(s->operand[TR_ROPE_OUT].stride | bytes);
    return s->streams && edges % CACHE_LINE == 0 ? STREAMED_ROWS : WHOLE_ROWS;
}

TR_INLINE char *piece_of(const tr_strips *s, int i, int64_t strip, int64_t first)
{
    return s->operand[i].data + strip * s->strip_stride[i] +
           first * stored_size(s->operand[i].dtype);
}

// In QUARTER mode each half of the rows is a piece of its own.
TR_INLINE void rotate_pieces(rope_form form, tr_rope_mode mode, const tr_strips *s)
{
    form.mode = mode;
    int64_t piece_width = s->mode == TR_ROPE_QUARTER ? s->width / 2 : s->width;
    for (int64_t strip = 0; strip < s->strips; strip++) {
        for (int64_t first = 0; first < s->width; first += piece_width) {
            rope_row r = {.out = piece_of(s, TR_ROPE_OUT, strip, first),
                          .x = piece_of(s, TR_ROPE_X, strip, first),
                          .cos = piece_of(s, TR_ROPE_COS, strip, first),
                          .sin = piece_of(s, TR_ROPE_SIN, strip, first),
                          .product = s->product_buffer,
                          .part = part_length(s),
                          .x_ahead = s->ahead[TR_ROPE_X],
                          .out_ahead = s->ahead[TR_ROPE_OUT]};
            row_kind kind = kind_of_rows(form, s, &r);
            if (kind == STREAMED_ROWS)
                rotate_rows(form, r, s, STREAMED_ROWS);
            else if (kind == WHOLE_ROWS)
                rotate_rows(form, r, s, WHOLE_ROWS);
            else if (kind == RAGGED_ROWS)
                rotate_rows(form, r, s, RAGGED_ROWS);
            else
                rotate_rows(form, r, s, SHORT_ROWS);
        }
    }
}

TR_INLINE void rotate_modes(rope_form form, const tr_strips *s)
{
    if (s->mode == TR_ROPE_INTERLEAVE)
        rotate_pieces(form, TR_ROPE_INTERLEAVE, s);
    else if (s->mode == TR_ROPE_INTERLEAVE_HALF)
        rotate_pieces(form, TR_ROPE_INTERLEAVE_HALF, s);
    else if (s->mode == TR_ROPE_MATRIX && form.vectors == 1)
        rotate_pieces(form, TR_ROPE_MATRIX, s);
    else
        rotate_pieces(form, TR_ROPE_HALF, s);
}

TR_INLINE void rotate_as(tr_dtype dtype, const tr_strips *s)
{
    if (VEC_IS_CURRENT && s->mode != TR_ROPE_MATRIX && part_length(s) >= 2 * LANES)
        rotate_modes((rope_form){.dtype = dtype, .vectors = 2}, s);
    else
        rotate_modes((rope_form){.dtype = dtype, .vectors = 1}, s);
}

static void rotate_strips(const tr_strips *s)
{
    tr_dtype dtype = LANE_DTYPE == TR_F64 ? TR_F64 : s->operand[TR_ROPE_OUT].dtype;
    if (s->mode == TR_ROPE_MATRIX)
        multiply_strip(s);
    if (dtype == LANE_DTYPE)
        rotate_as(LANE_DTYPE, s);
    else if (dtype == TR_F16)
        rotate_as(TR_F16, s);
    else
        rotate_as(TR_BF16, s);
}

const tr_rope_loops ROPE_LOOPS = {rotate_strips, pack_matrix};
