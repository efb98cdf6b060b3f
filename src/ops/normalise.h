// Softmax and the norms. An absent tensor is NULL.
#pragma once

#include "ops/rules.h"
#include "plan/steps/row.h"

tr_status tr_plan_softmax(tr_plan *p, tr_row_function function, const tr_view *self, int64_t dim,
                          tr_view *out);
tr_status tr_plan_cross_entropy(tr_plan *p, const tr_view *features, const tr_view *labels,
                                tr_view *loss, tr_view *backprop);

tr_status tr_plan_rms_norm(tr_plan *p, const tr_view *x, const tr_view *gamma, double epsilon,
                           tr_view *y, tr_view *rstd);
tr_status tr_plan_add_rms_norm(tr_plan *p, const tr_view *x1, const tr_view *x2,
                               const tr_view *gamma, double epsilon, tr_view *y, tr_view *rstd,
                               tr_view *sum);

typedef struct {
    const tr_view *weight, *bias;
    double epsilon;
} tr_affine;

tr_status tr_plan_layer_norm(tr_plan *p, const tr_view *input, tr_ints shape, tr_affine affine,
                             tr_view *out, tr_view *mean, tr_view *rstd);
// The sizes that a caller repeats must be self's own.
tr_status tr_check_group_norm_sizes(tr_plan *p, const tr_view *self, int64_t batch,
                                    int64_t channels, int64_t plane);
// For a self that passed tr_check_group_norm_sizes.
tr_status tr_plan_group_norm(tr_plan *p, const tr_view *self, int64_t groups, tr_affine affine,
                             tr_view *out, tr_view *mean, tr_view *rstd);
