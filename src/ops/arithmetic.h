// Element-wise operators. Plain, scalar and in-place forms share these functions.
#pragma once

#include "ops/rules.h"
#include "plan/steps/map.h"

// out = fn(inputs), with broadcasting and promotion.
tr_status tr_plan_map(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in);

// The same for a function that gives 0 or 1. out may have any dtype; an inferred one is bool.
tr_status tr_plan_predicate(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in);
tr_status tr_plan_logical_not(tr_plan *p, const tr_view *self, tr_view *out);
// One of the scalar bounds may be NULL.
tr_status tr_plan_clamp(tr_plan *p, const tr_view *self, const tr_view *min, const tr_view *max,
                        tr_view *out);
tr_status tr_plan_relu(tr_plan *p, const tr_view *self, tr_view *out);
tr_status tr_plan_outer(tr_plan *p, const tr_view *self, const tr_view *other, tr_view *out);

tr_status tr_plan_add(tr_plan *p, const tr_view *self, const tr_view *other, const tr_view *alpha,
                      tr_view *out);
tr_status tr_plan_sub(tr_plan *p, const tr_view *self, const tr_view *other, const tr_view *alpha,
                      tr_view *out);
