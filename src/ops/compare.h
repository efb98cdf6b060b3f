// Operators that compare, combine truth values, or pick one of their inputs.
#pragma once

#include "ops/elementwise.h"

#include <math.h>

tr_status tr_plan_is_close(tr_plan *p, const tr_view *self, const tr_view *other, double rtol,
                           double atol, bool equal_nan, tr_view *out);

// `fn` is both, either or just_one.
tr_status tr_plan_logical(tr_plan *p, tr_fn fn, const tr_view *self, const tr_view *other,
                          tr_view *out);
tr_status tr_plan_logical_not(tr_plan *p, const tr_view *self, tr_view *out);
// `fn` is bit_and, bit_or or bit_xor.
tr_status tr_plan_bitwise(tr_plan *p, tr_fn fn, const tr_view *self, const tr_view *other,
                          tr_view *out);
tr_status tr_plan_bitwise_not(tr_plan *p, const tr_view *self, tr_view *out);

tr_status tr_plan_where(tr_plan *p, const tr_view *condition, const tr_view *self,
                        const tr_view *other, tr_view *out);

// One of the bounds may be NULL. They are scalars in the first and tensors in the second.
tr_status tr_plan_clamp(tr_plan *p, const tr_view *self, const tr_view *min, const tr_view *max,
                        tr_view *out);
tr_status tr_plan_clamp_between(tr_plan *p, const tr_view *self, const tr_view *min,
                                const tr_view *max, tr_view *out);
// A clamp whose bounds promote nothing.
tr_status tr_plan_hardtanh(tr_plan *p, const tr_view *self, const tr_view *min, const tr_view *max,
                           tr_view *out);
tr_status tr_plan_relu(tr_plan *p, const tr_view *self, tr_view *out);
