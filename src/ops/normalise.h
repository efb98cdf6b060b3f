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
tr_status tr_plan_gemma_rms_norm(tr_plan *p, const tr_view *x, const tr_view *gamma, double epsilon,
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
tr_status tr_plan_add_layer_norm(tr_plan *p, const tr_view *x1, const tr_view *x2, tr_affine affine,
                                 tr_view *out, tr_view *mean, tr_view *rstd, tr_view *sum);

// What group norm and the gradients share.

// The last axes of `x`, which must have the shape that the argument `name` gives.
tr_status tr_last_axes(tr_plan *p, const tr_view *x, const tr_view *shape, const char *name,
                       unsigned *axes);
// The same for normalizedShape, which `line` gets.
tr_status tr_normalized_axes(tr_plan *p, const tr_view *input, tr_ints shape, tr_view *line,
                             unsigned *axes);
// Gives it x's shape with extent 1 on the axes, unless it is NULL. An inferred one has the dtype
// that it is computed in.
tr_status tr_declare_statistic(tr_plan *p, tr_view *statistic, const tr_view *x, unsigned axes);

// Refuses a weight or a bias that lacks the shape.
tr_status tr_check_affine(tr_plan *p, tr_affine affine, const tr_view *shape);
// Adds a layer norm, whose factors broadcast to `in`.
tr_status tr_add_centered_row(tr_plan *p, tr_row_operands of, tr_affine affine, unsigned axes);
