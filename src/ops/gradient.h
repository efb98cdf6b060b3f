// What the planning of fused operators and their gradients shares.
#pragma once

#include "ops/rules.h"
#include "plan/steps/reduce.h"

// Undoes a broadcast: sums `in` over the axes along which `out` expands to it.
tr_status tr_sum_to_shape(tr_plan *p, const tr_view *out, const tr_view *in);
// The same for both sums of tr_reduce_dot, whose outputs have one shape. Either may be NULL.
tr_status tr_dot_to_shape(tr_plan *p, const tr_view *out, const tr_view *sum_of_in,
                          tr_dot_terms terms);

// For an output that gets nothing: it has the shape [0]. It may be NULL.
tr_status tr_declare_empty(tr_plan *p, tr_view *out);

// Sets the gradients that the mask does not ask for to NULL, and refuses a null one that it does.
// A node of a graph has every output, so there those that are not asked for are empty.
tr_status tr_pick_gradients(tr_plan *p, tr_bools mask, tr_view *gradient[]);
