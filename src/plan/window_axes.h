// Short names and arithmetic for the code that tiles and runs the steps over images.
#pragma once

#include "plan/steps/window.h"

enum {
    GROUP = TR_AXIS_GROUP,
    CHANNEL = TR_AXIS_CHANNEL,
    IMAGE = TR_AXIS_IMAGE,
    DEPTH = TR_AXIS_DEPTH,
    HEIGHT = TR_AXIS_HEIGHT,
    WIDTH = TR_AXIS_WIDTH,
    AXES = TR_WINDOW_AXES,
};

enum { LINE = 64 }; // bytes of a cache line

// The i in [0, count) for which 0 <= start + i * step < limit.
typedef struct {
    int64_t first, end;
} tr_run;

static inline tr_run tr_run_inside(int64_t start, int64_t step, int64_t count, int64_t limit)
{
    tr_run run = {0, count};
    if (start < 0)
        run.first = tr_min64(step == 1 ? -start : tr_ceil_div(-start, step), count);
    if (start >= limit)
        run.end = 0;
    else if (start + (count - 1) * step >= limit)
        run.end = step == 1 ? limit - start : tr_ceil_div(limit - start, step);
    return run;
}

static inline int64_t tr_product_from(const int64_t *extent, int first)
{
    int64_t product = 1;
    for (int axis = first; axis < AXES; axis++)
        product *= extent[axis];
    return product;
}

// The extent of the fewest equal parts of at most `most`.
static inline int64_t tr_even_extent(int64_t extent, int64_t most)
{
    return extent <= most ? extent : tr_ceil_div(extent, tr_ceil_div(extent, tr_max64(most, 1)));
}

// Gives the axes from `first` on a box of at most `points` that is one run in row-major order.
// Returns how many such boxes make up `points`, if it is the whole of those axes, or else 0.
static inline int64_t tr_grow_box(int64_t *box, const int64_t *extent, int first, int64_t points)
{
    for (int axis = WIDTH; axis >= first; axis--) {
        box[axis] = tr_even_extent(extent[axis], points);
        points /= extent[axis];
    }
    return points;
}

// Returns the offset of a new part of a scratch that has `*used` bytes. There is room after it for
// a vector that overruns it.
static inline int64_t tr_take_lines(int64_t *used, int64_t bytes)
{
    int64_t offset = *used;
    *used += tr_round_up(bytes, LINE) + LINE;
    return offset;
}
