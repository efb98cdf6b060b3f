// Between the operands of a window step and their transforms; see plan/winograd.h. A group of
// channels passes through the stage, which has a line for each of their places.
#pragma once

#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#include "backend/cpu/kernels/lane.h"
#include "backend/cpu/kernels/loops.h"
#include "backend/cpu/kernels/window.h"
#include "plan/winograd.h"

enum {
    POINTS = TR_WINOGRAD_POINTS,
    LINE_BYTES = 2 * VEC_BYTES,
    LINE_CHANNELS = 2 * SCALARS,
    // In the stage: what is read outside an operand, what is written there, and the rest.
    ZEROS = 0,
    SINK = LINE_BYTES,
    STAGED = 2 * LINE_BYTES,
};

// Squares and patches are two apart. A kernel is a plane of its own.
typedef enum { SQUARE = 2, KERNEL = 3, PATCH = 4 } side;

// Part of an operand, as planes. The strides count bytes.
typedef struct {
    char *data;
    tr_dtype dtype;
    int64_t channels, channel_stride, image_stride, row_stride, col_stride;
    int64_t rows, cols;
} planes;

// Some squares, patches or kernels in planes.
typedef struct {
    tr_region inside; // the places that they cover
    int64_t count;
    int32_t *line; // for each of their places, its offset in the stage
} table;

typedef struct {
    char *stage, *raw;
} buffers;

// `pieces` counts them along each axis, but its origin is the first one's place. Their number is
// made even with one that lies outside.
static void list_places(table *t, const planes *in, const tr_region *pieces, side length,
                        int32_t outside)
{
    const int64_t limit[AXES] = {[HEIGHT] = in->rows, [WIDTH] = in->cols};
    const int64_t *first = pieces->origin;
    t->inside = *pieces;
    for (int axis = HEIGHT; axis < AXES; axis++) {
        const tr_run run =
            tr_run_inside(first[axis], 1, 2 * (pieces->extent[axis] - 1) + length, limit[axis]);
        t->inside.origin[axis] += run.first;
        t->inside.extent[axis] = tr_max64(run.end - run.first, 0);
    }
    const int64_t rows = t->inside.extent[HEIGHT];
    const int64_t cols = t->inside.extent[WIDTH];
    const int64_t top = first[HEIGHT] - t->inside.origin[HEIGHT];
    const int64_t left = first[WIDTH] - t->inside.origin[WIDTH];
    int32_t *line = t->line;
    t->count = tr_region_count(pieces, IMAGE);
    for (int64_t image = 0; image < pieces->extent[IMAGE]; image++)
        for (int64_t y = top; y < top + 2 * pieces->extent[HEIGHT]; y += 2)
            for (int64_t x = left; x < left + 2 * pieces->extent[WIDTH]; x += 2)
                for (int64_t row = y; row < y + length; row++)
                    for (int64_t col = x; col < x + length; col++)
                        *line++ = row < 0 || row >= rows || col < 0 || col >= cols
                                      ? outside
                                      : (int32_t)(STAGED +
                                                  ((image * rows + row) * cols + col) * LINE_BYTES);
    for (int64_t i = 0; i < t->count % 2 * length * length; i++)
        *line++ = outside;
}

// Moves some places of the group that starts at `channel` to the stage, or from it. Channels that
// the planes lack are zeros.
static void transfer(const buffers *b, const planes *own, const tr_region *places, int64_t channel,
                     bool stores)
{
    const int64_t lines = tr_region_count(places, IMAGE);
    if (lines == 0)
        return;
    const int64_t size = tr_dtype_size(own->dtype);
    const tr_rows held = {b->stage + STAGED, 0, TR_F32, false};
    const tr_rows raw = {own->dtype == TR_F32 ? held.data : b->raw, 0, own->dtype, false};
    const int64_t extent[] = {places->extent[IMAGE], places->extent[HEIGHT], places->extent[WIDTH],
                              tr_min64(own->channels - channel, LINE_CHANNELS)};
    const int64_t stride[] = {own->image_stride, own->row_stride, own->col_stride,
                              own->channel_stride};
    const int64_t pitch = LINE_CHANNELS * size;
    const int64_t raw_stride[] = {extent[1] * extent[2] * pitch, extent[2] * pitch, pitch, size};
    const tr_box box = {4, extent, size};
    char *data = own->data + places->origin[IMAGE] * stride[0] +
                 places->origin[HEIGHT] * stride[1] + places->origin[WIDTH] * stride[2] +
                 channel * stride[3];
    if (!stores && extent[3] < LINE_CHANNELS)
        memset(raw.data, 0, (size_t)(lines * pitch));
    if (!stores)
        tr_move_box(&box, raw.data, raw_stride, data, stride, false);
    if (raw.data != held.data)
        tr_convert_rows(stores ? &raw : &held, stores ? &held : &raw, 1, lines * LINE_CHANNELS,
                        false);
    if (stores)
        tr_move_box(&box, data, stride, raw.data, raw_stride, false);
}

// One row or column, whose members are `step` apart, becomes four points.
TR_INLINE void to_points(side length, lane *v, int64_t step)
{
    const lane a = v[0];
    const lane b = v[step];
    if (length == SQUARE) {
        v[step] = a + b;
        v[2 * step] = a - b;
        v[3 * step] = -b;
    } else if (length == KERNEL) {
        const lane c = v[3 * step] = v[2 * step];
        v[step] = lane_fma(b, lane_of(0.5F), (a + c) * 0.5F);
        v[2 * step] = lane_fma(b, lane_of(-0.5F), (a + c) * 0.5F);
    } else {
        const lane c = v[2 * step];
        v[0] = a - c;
        v[step] = b + c;
        v[2 * step] = c - b;
        v[3 * step] = b - v[3 * step];
    }
}

// The transposes of the first two.
TR_INLINE void from_points(side length, lane *v, int64_t step)
{
    const float scale = length == KERNEL ? 0.5F : 1;
    const lane sum = (v[step] + v[2 * step]) * scale;
    const lane difference = (v[step] - v[2 * step]) * scale;
    v[0] += sum;
    v[step] = length == KERNEL ? difference : difference - v[3 * step];
    v[2 * step] = sum + v[3 * step];
}

// A matrix of transforms, or the part of it that starts at some line.
typedef struct {
    char *data;
    int64_t point_stride;
} points;

// From the stage to `count` consecutive lines at each point.
TR_INLINE void transform(side length, points to, const char *stage, const int32_t *line,
                         int64_t count)
{
    for (int64_t half = 0; half < 2 * count; half++, to.data += VEC_BYTES) {
        const int32_t *own = line + half / 2 * length * length;
        lane v[POINTS];
#pragma GCC unroll 4
        for (int64_t row = 0; row < length; row++) {
#pragma GCC unroll 4
            for (int64_t col = 0; col < length; col++)
                v[4 * row + col] =
                    (lane)vec_load(stage + (half & 1) * VEC_BYTES + own[row * length + col]);
            to_points(length, v + 4 * row, 1);
        }
        char *at = to.data;
#pragma GCC unroll 4
        for (int col = 0; col < 4; col++) {
            to_points(length, v + col, 4);
#pragma GCC unroll 4
            for (int row = 0; row < 4; row++, at += to.point_stride)
                vec_store(at, (vu8)v[4 * row + col], false);
        }
    }
}

// The way back, adding a bias. False if a result is not finite.
TR_INLINE bool restore(side length, char *stage, const int32_t *line, points from, int64_t count,
                       const lane bias[2])
{
    lane watch = {0};
    for (int64_t half = 0; half < 2 * count; half++, from.data += VEC_BYTES) {
        const int32_t *own = line + half / 2 * length * length;
        const char *at = from.data;
        lane v[POINTS];
#pragma GCC unroll 4
        for (int col = 0; col < 4; col++) {
#pragma GCC unroll 4
            for (int row = 0; row < 4; row++, at += from.point_stride)
                v[4 * row + col] = (lane)vec_load(at);
            from_points(length, v + col, 4);
        }
        lane total = {0};
#pragma GCC unroll 3
        for (int64_t row = 0; row < length; row++) {
            from_points(length, v + 4 * row, 1);
#pragma GCC unroll 3
            for (int64_t col = 0; col < length; col++) {
                total += v[4 * row + col];
                vec_store(stage + (half & 1) * VEC_BYTES + own[row * length + col],
                          (vu8)(v[4 * row + col] + bias[half & 1]), false);
            }
        }
        watch = lane_fma(total, lane_of(0), watch);
    }
    return !lane_any(watch != watch);
}
