// Repeating each entry of an axis as often as a tensor of counts says.
#pragma once

#include "ops/rules.h"

// With no dim, self is flattened. Counts that are negative or do not add up to `total` are bad
// data.
tr_status tr_plan_interleave(tr_plan *p, const tr_view *self, const tr_view *repeats,
                             const int64_t *dim, int64_t total, tr_view *out);
tr_status tr_plan_interleave_indices(tr_plan *p, const tr_view *repeats, int64_t total,
                                     tr_view *out);
tr_status tr_plan_interleave_backward(tr_plan *p, const tr_view *grad, const tr_view *repeats,
                                      int64_t dim, tr_view *out);
// Here the one count is a number.
tr_status tr_plan_interleave_flat(tr_plan *p, const tr_view *self, int64_t repeats, int64_t total,
                                  tr_view *out);
