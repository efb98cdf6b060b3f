// The scratch of the window step, once its tiling has chosen the tile, the chunk and the piece.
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
    LINE = 64,
};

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

// Fills in the rest of the layout.
void tr_window_lay_out_scratch(const tr_window_problem *q, const tr_step *step);
