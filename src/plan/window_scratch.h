// The scratch of the window step, once its tiling has chosen the tile, the chunk and the piece.
#pragma once

#include "plan/window_axes.h"

typedef struct {
    const tr_window_params *window;
    const int64_t *out, *x; // shapes
    int64_t size;           // of the compute type
    tr_window_variant variant;
    bool has_dense_groups; // in out
    tr_window_layout *layout;
} tr_window_problem;

// Fills in the rest of the layout.
void tr_window_lay_out_scratch(const tr_window_problem *q, const tr_step *step);
