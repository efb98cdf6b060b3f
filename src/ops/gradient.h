// What the planning of fused operators and their gradients shares.
#pragma once

#include "ops/rules.h"

// These refuse an input that lacks the shape, or does not broadcast to it.
tr_status tr_check_shape(tr_plan *p, const tr_view *view, const tr_view *shape);
tr_status tr_check_expands(tr_plan *p, const tr_view *view, const tr_view *shape);

// Undoes a broadcast: sums `in` over the axes along which `out` expands to it.
tr_status tr_sum_to_shape(tr_plan *p, const tr_view *out, const tr_view *in);
