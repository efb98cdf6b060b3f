// Activations and their gradients that need more than one map function of their arguments.
#pragma once

#include "ops/elementwise.h"

// npu_fast_gelu is x sigmoid(TR_FAST_GELU_SLOPE x).
#define TR_FAST_GELU_SLOPE 1.702

// Reads PyTorch's name of a GELU formula.
tr_status tr_gelu_is_by_tanh(tr_plan *p, const char *approximate, bool *by_tanh);
tr_status tr_plan_gelu_backward(tr_plan *p, const tr_view *gradient, const tr_view *self,
                                const char *approximate, tr_view *out);

tr_status tr_plan_add_relu(tr_plan *p, const tr_view *self, const tr_view *other,
                           const tr_view *alpha, tr_view *out);
tr_status tr_plan_hardsigmoid(tr_plan *p, const tr_view *self, tr_view *out);
tr_status tr_plan_celu(tr_plan *p, const tr_view *self, const tr_view *alpha, tr_view *out);

// Refuses to find a gradient from the result, if this factor's sign leaves the input's unknown.
tr_status tr_check_result_suffices(tr_plan *p, bool is_result, const tr_view *factor);

// At -3 and 3 the gradient is that of the curve between them.
tr_status tr_plan_closed_hardswish_backward(tr_plan *p, const tr_view *gradient,
                                            const tr_view *self, tr_view *out);

// `weight` has one element, or one for each entry of self's axis 1.
tr_status tr_plan_prelu(tr_plan *p, const tr_view *self, const tr_view *weight, tr_view *out);
tr_status tr_plan_prelu_backward(tr_plan *p, const tr_view *gradient, const tr_view *self,
                                 const tr_view *weight, tr_view *of_self, tr_view *of_weight);
