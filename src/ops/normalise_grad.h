// The gradients of softmax and the norms. An absent tensor is NULL.
#pragma once

#include "ops/rules.h"
#include "plan/steps/row_grad.h"

tr_status tr_plan_softmax_grad(tr_plan *p, tr_row_grad_function function, const tr_view *grad,
                               const tr_view *output, int64_t dim, tr_view *out);

// In these, `of` has the tensors as the caller gave them, and `gradient` those of the input, the
// weight and the bias.
tr_status tr_plan_layer_norm_grad(tr_plan *p, tr_row_grad_inputs of, tr_ints shape, tr_bools mask,
                                  tr_view *gradient[3]);
// The lines have the shape of the weight. Without a center it is an RMS norm.
tr_status tr_plan_weighted_norm_grad(tr_plan *p, tr_row_grad_inputs of, tr_view *gradient[3]);
// The norm's input was of.in + other, whose own gradient `dsum` is added.
tr_status tr_plan_add_layer_norm_grad(tr_plan *p, tr_row_grad_inputs of, const tr_view *other,
                                      const tr_view *dsum, tr_view *gradient[3]);
// For an input that passed tr_check_group_norm_sizes.
tr_status tr_plan_group_norm_grad(tr_plan *p, tr_row_grad_inputs of, int64_t groups, tr_bools mask,
                                  tr_view *gradient[3]);
