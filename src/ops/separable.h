// Resampling over the last few axes of a tensor, one after another, and the shapes that go with it.
#pragma once

#include "ops/sliding.h"
#include "plan/steps/resample.h"

typedef struct {
    int axes;
    tr_resampling axis[TR_MOST_SLIDING_AXES];
} tr_separable;

// Whether an axis that keeps its extent is left as it is.
bool tr_changes_nothing(const tr_resampling *how);

// These add steps for views that have been checked. The second is the gradient of the first.
tr_status tr_separable_sum(tr_plan *p, const tr_separable *s, const tr_view *out, const tr_view *x);
tr_status tr_separable_spread(tr_plan *p, const tr_separable *s, const tr_view *out,
                              const tr_view *gradient);
// Declares both outputs too. An inferred index is i32.
tr_status tr_plan_separable_max(tr_plan *p, const tr_separable *s, const tr_view *x,
                                const tr_view *result, tr_view *out, tr_view *indices);

// x, which is [N, C, ...] or [C, ...] and has elements along its last axes, with those resized to
// extents of at least `least`.
tr_status tr_shape_resized(tr_plan *p, const tr_view *x, int axes, tr_ints size, int64_t least,
                           tr_view *result);
// The same, with the last extents of `like`.
tr_status tr_shape_resized_like(tr_plan *p, const tr_view *x, int axes, const tr_view *like,
                                tr_view *result);
// Checks the gradient of `result`, and declares `out` as that of x, in the same dtype.
tr_status tr_declare_image_gradient(tr_plan *p, const tr_view *gradient, const tr_view *result,
                                    const tr_view *x, tr_view *out);
