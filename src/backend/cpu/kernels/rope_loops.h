// The rotary loops of one lane type, exported as ROPE_LOOPS. For loops_<dtype>.c.
#pragma once

#include "backend/cpu/kernels/rope_matrix.h"

#define EVEN(i) (2 * (i))
#define ODD(i) (2 * (i) + 1)

// What is known when a loop is compiled. The modes that pair two parts of a row make two vectors of
// results at a time, `part` elements apart; the others make one.
typedef struct {
    tr_dtype dtype;
    tr_rope_mode mode; // never QUARTER: that is HALF on each half
} rope_form;

typedef struct {
    char *out;
    const char *x, *cos, *sin, *product;
    int64_t part;
} rope_row;

TR_INLINE bool pairs_parts(rope_form form)
{
    return form.mode == TR_ROPE_HALF || form.mode == TR_ROPE_INTERLEAVE_HALF;
}

TR_INLINE lane load_at(rope_form form, const char *row, int64_t at)
{
    return lane_load(form.dtype, row + at * stored_size(form.dtype));
}

TR_INLINE lane blend(rope_form form, const rope_row *r, int64_t at, lane x, lane rotated)
{
    return lane_fma(rotated, load_at(form, r->sin, at), x * load_at(form, r->cos, at));
}

TR_INLINE void rotate_vectors(rope_form form, const rope_row *r, int64_t at, lane result[2])
{
    if (!pairs_parts(form)) {
        lane x = load_at(form, r->x, at);
        result[0] =
            blend(form, r, at, x,
                  form.mode == TR_ROPE_MATRIX ? lane_load(LANE_DTYPE, r->product + at * LANE_SIZE)
                                              : lane_turn_pairs(x));
        return;
    }
    bool is_interleaved = form.mode == TR_ROPE_INTERLEAVE_HALF;
    lane first = load_at(form, r->x, is_interleaved ? 2 * at : at);
    lane second = load_at(form, r->x, is_interleaved ? 2 * at + LANES : at + r->part);
    lane a = is_interleaved ? LANE_SHUFFLE(first, second, EVEN) : first;
    lane b = is_interleaved ? LANE_SHUFFLE(first, second, ODD) : second;
    result[0] = blend(form, r, at, a, -b);
    result[1] = blend(form, r, at + r->part, b, a);
}

TR_INLINE void store_rotated(rope_form form, const rope_row *r, int64_t at, const lane result[2],
                             bool streams)
{
    for (int k = 0; k < 1 + pairs_parts(form); k++)
        lane_store(form.dtype, r->out + (at + k * r->part) * stored_size(form.dtype), result[k],
                   streams);
}

// A ragged end is a whole vector that overlaps the body, computed first in case out is x.
TR_INLINE void rotate_row(rope_form form, const rope_row *r, bool streams)
{
    bool is_ragged = r->part % LANES != 0;
    lane end[2] = {{0}};
    if (is_ragged)
        rotate_vectors(form, r, r->part - LANES, end);
    for (int64_t at = 0; at + LANES <= r->part; at += LANES) {
        lane result[2];
        rotate_vectors(form, r, at, result);
        store_rotated(form, r, at, result, streams);
    }
    if (is_ragged)
        store_rotated(form, r, r->part - LANES, end, false);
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

TR_INLINE void rotate_rows(rope_form form, const tr_strip *shared)
{
    const tr_strip s = *shared; // a copy, which no store can change
    int64_t product_stride = form.mode == TR_ROPE_MATRIX ? multiply_strip(shared) : 0;
    int64_t pieces = s.mode == TR_ROPE_QUARTER ? 2 : 1;
    int64_t piece_bytes = s.width / pieces * stored_size(form.dtype);
    int64_t part = s.width / pieces / (pairs_parts(form) ? 2 : 1);
    const tr_rows *out = &s.operand[TR_ROPE_OUT];
    bool streams =
        s.streams && part % LANES == 0 &&
        ((uintptr_t)out->data | (uintptr_t)out->stride | (uintptr_t)(pieces * piece_bytes)) %
                CACHE_LINE ==
            0;
    for (int64_t row = 0; row < s.rows; row++) {
        for (int64_t piece = 0; piece < pieces; piece++) {
            char *data[TR_ROPE_ROTATE];
            for (int i = 0; i < TR_ROPE_ROTATE; i++)
                data[i] = s.operand[i].data + row * s.operand[i].stride + piece * piece_bytes;
            rope_row r = {data[TR_ROPE_OUT],
                          data[TR_ROPE_X],
                          data[TR_ROPE_COS],
                          data[TR_ROPE_SIN],
                          form.mode == TR_ROPE_MATRIX ? s.product_buffer + row * product_stride
                                                      : NULL,
                          part};
            if (part < LANES)
                rotate_short_row(form, &r);
            else
                rotate_row(form, &r, streams);
        }
    }
}

TR_INLINE void rotate_as(tr_dtype dtype, const tr_strip *strip)
{
    if (strip->mode == TR_ROPE_INTERLEAVE)
        rotate_rows((rope_form){dtype, TR_ROPE_INTERLEAVE}, strip);
    else if (strip->mode == TR_ROPE_INTERLEAVE_HALF)
        rotate_rows((rope_form){dtype, TR_ROPE_INTERLEAVE_HALF}, strip);
    else if (strip->mode == TR_ROPE_MATRIX)
        rotate_rows((rope_form){dtype, TR_ROPE_MATRIX}, strip);
    else
        rotate_rows((rope_form){dtype, TR_ROPE_HALF}, strip);
}

static void rotate_strip(const tr_strip *strip)
{
    tr_dtype dtype = strip->operand[TR_ROPE_OUT].dtype;
    if (LANE_DTYPE == TR_F32 && dtype == TR_F16)
        rotate_as(TR_F16, strip);
    else if (LANE_DTYPE == TR_F32 && dtype == TR_BF16)
        rotate_as(TR_BF16, strip);
    else
        rotate_as(LANE_DTYPE, strip);
}

const tr_rope_loops ROPE_LOOPS = {rotate_strip, pack_matrix};
