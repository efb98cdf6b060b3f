// Losses that are an element-wise function of an input and a target, and their gradients.
#pragma once

#include "ops/elementwise.h"

// `reduction` is PyTorch's: 0 for none, 1 for the mean and 2 for the sum. The inputs are those of
// `fn`, and one that is NULL, such as a missing weight, is the number `absent`.
tr_status tr_plan_pointwise_loss(tr_plan *p, tr_fn fn, const tr_inputs *in, double absent,
                                 int64_t reduction, tr_view *out);

// The same, where the first input is the gradient of the loss. For a mean, it is divided by the
// count of terms.
tr_status tr_plan_pointwise_loss_backward(tr_plan *p, tr_fn fn, const tr_inputs *in, double absent,
                                          int64_t reduction, tr_view *out);

tr_status tr_check_either_float(tr_plan *p, const tr_view *a, const tr_view *b);
