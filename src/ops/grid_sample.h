// Sampling an image at a grid of points, and the grids of affine maps.
#pragma once

#include "ops/rules.h"
#include "plan/steps/grid.h"

// `how` needs its mode, padding, alignment and axes.
tr_status tr_plan_grid_sample(tr_plan *p, const tr_view *x, const tr_view *grid, tr_grid_params how,
                              tr_view *out);
// The outputs are the gradients of x and of the grid.
tr_status tr_plan_grid_sample_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                       const tr_view *grid, tr_grid_params how, tr_bools mask,
                                       tr_view *out[2]);
tr_status tr_plan_affine_grid(tr_plan *p, const tr_view *theta, tr_ints size, bool aligns_corners,
                              tr_view *out);
