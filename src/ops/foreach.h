// What the foreach operators need beyond the element-wise planning functions.
#pragma once

#include "ops/elementwise.h"

// Refuses a tensor that stands for a number, unless its shape is [] or [1].
tr_status tr_check_single(tr_plan *p, const tr_view *view);

// out = self + alpha * other, or minus that, where alpha is such a tensor.
tr_status tr_plan_scaled_sum(tr_plan *p, const tr_view *self, const tr_view *other,
                             const tr_view *alpha, bool subtracts, tr_view *out);

// `mode` says which way to round, in the codes of aclnnForeachRoundOffNumberV2.
tr_status tr_plan_round_off(tr_plan *p, const tr_view *self, int64_t mode, tr_view *out);

// As tr_plan_map, but fn's last input is a vector with an element for each member of the lists.
tr_status tr_plan_weighted_member(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in,
                                  int64_t member, int64_t members);
