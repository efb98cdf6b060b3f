// The four basic operations. Plain, scalar and in-place forms share these functions.
#pragma once

#include "ops/elementwise.h"

tr_status tr_plan_outer(tr_plan *p, const tr_view *self, const tr_view *other, tr_view *out);

tr_status tr_plan_add(tr_plan *p, const tr_view *self, const tr_view *other, const tr_view *alpha,
                      tr_view *out);
tr_status tr_plan_sub(tr_plan *p, const tr_view *self, const tr_view *other, const tr_view *alpha,
                      tr_view *out);
// out = number - alpha * self
tr_status tr_plan_sub_from(tr_plan *p, const tr_view *self, const tr_view *number,
                           const tr_view *alpha, tr_view *out);

// In the order of aclnnDivMod's mode.
typedef enum { TR_UNROUNDED, TR_TOWARD_ZERO, TR_DOWNWARD } tr_quotient_rounding;
tr_status tr_plan_divide(tr_plan *p, const tr_view *self, const tr_view *other,
                         tr_quotient_rounding rounding, tr_view *out);
