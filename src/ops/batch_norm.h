// Batch normalisation of x [N, C, ...], and the pieces from which it is put together across
// devices. All other tensors are [C], or [devices, C] where they have been gathered.
#pragma once

#include "ops/rules.h"

// Any of these may be NULL, unless the operator needs it.
typedef struct {
    const tr_view *weight, *bias, *running_mean, *running_var, *mean, *invstd;
    double momentum, epsilon;
    bool trains;
} tr_batch_norm;

tr_status tr_plan_batch_norm(tr_plan *p, const tr_view *x, tr_batch_norm how, tr_view *out,
                             tr_view *mean, tr_view *invstd);
// The outputs are the gradients of x, the weight and the bias.
tr_status tr_plan_batch_norm_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                      tr_batch_norm how, tr_bools mask, tr_view *out[3]);

tr_status tr_plan_batch_statistics(tr_plan *p, const tr_view *x, double epsilon, tr_view *mean,
                                   tr_view *invstd);
tr_status tr_plan_batch_sums(tr_plan *p, const tr_view *x, tr_view *sum, tr_view *squares);
tr_status tr_plan_batch_apply(tr_plan *p, const tr_view *x, tr_batch_norm how, tr_view *out);
// The outputs are the sums of the gradient and of its products with x - mean, and the gradients of
// the weight and the bias.
tr_status tr_plan_batch_gradient_sums(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                      tr_batch_norm how, tr_bools mask, tr_view *out[4]);
tr_status tr_plan_batch_gradient(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                 tr_batch_norm how, const tr_view *const totals[2],
                                 const tr_view *counts, tr_view *out);

// Joins what each device found: its mean and invstd, or if `are_sums`, its sums of x and of x^2.
tr_status tr_plan_batch_gather(tr_plan *p, const tr_view *const parts[2], bool are_sums,
                               const tr_view *counts, tr_batch_norm how, tr_view *mean,
                               tr_view *invstd);
