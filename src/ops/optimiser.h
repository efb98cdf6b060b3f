// Fused optimiser steps, and the loss scaling of mixed precision. A factor that is a tensor has the
// shape [] or [1]. 16-bit states are computed in f32 and rounded once.
#pragma once

#include "ops/rules.h"

typedef struct {
    const tr_view *var, *m, *v, *grad;
    const tr_view *largest_v; // needed only with amsgrad
    bool amsgrad, maximizes;
} tr_adam_state;
#define TR_ADAM_STATE(...) (&(const tr_adam_state){__VA_ARGS__})

typedef struct {
    const tr_view *beta1_power, *beta2_power, *lr, *beta1, *beta2, *eps;
    const tr_view *weight_decay; // of AdamW alone
} tr_adam_factors;
#define TR_ADAM_FACTORS(...) (&(const tr_adam_factors){__VA_ARGS__})

// TensorFlow's Adam: the powers are this step's, and eps is added before the bias correction.
tr_status tr_plan_adam(tr_plan *p, const tr_adam_state *state, const tr_adam_factors *factors,
                       bool nesterov);
// PyTorch's AdamW. The powers are the last step's.
tr_status tr_plan_adamw(tr_plan *p, const tr_adam_state *state, const tr_adam_factors *factors);

typedef struct {
    double lr, beta1, beta2, weight_decay, eps;
} tr_adam_settings;

// The same, where `steps` counts the steps that were taken before this one.
tr_status tr_plan_counted_adamw(tr_plan *p, const tr_adam_state *state, const tr_view *steps,
                                tr_adam_settings settings);

typedef struct {
    double weight_decay, momentum, lr, dampening;
    bool nesterov, maximizes, is_first_step;
} tr_sgd_settings;

// PyTorch's SGD. `buffer` and `grad_scale` may be NULL.
tr_status tr_plan_sgd(tr_plan *p, const tr_view *param, const tr_view *grad, const tr_view *buffer,
                      const tr_view *grad_scale, tr_sgd_settings settings);

tr_status tr_plan_unscale(tr_plan *p, tr_outputs grads, const tr_view *found_inf,
                          const tr_view *inverse_scale);

typedef struct {
    double growth, backoff;
    int64_t interval;
} tr_scale_settings;

tr_status tr_plan_scale_update(tr_plan *p, const tr_view *scale, const tr_view *tracker,
                               const tr_view *found_inf, tr_scale_settings settings,
                               tr_view *new_scale, tr_view *new_tracker);
