// The scratch of the window step, once its tiling has chosen the tile, the chunk and the piece.
#pragma once

#include "plan/window_axes.h"

enum { LINE = 64 };

typedef struct {
    const tr_window_params *window;
    const int64_t *out, *x; // shapes
    int64_t size;           // of the compute type
    tr_window_variant variant;
    tr_window_layout *layout;
} tr_window_problem;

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

// Fills in the rest of the layout.
void tr_window_lay_out_scratch(const tr_window_problem *q, const tr_step *step);
