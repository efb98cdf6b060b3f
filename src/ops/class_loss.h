// Losses over a class for each sample: negative log likelihood and cross entropy.
#pragma once

#include "ops/rules.h"

typedef enum { TR_EACH_SAMPLE, TR_WEIGHTED_MEAN, TR_WEIGHTED_SUM } tr_class_reduction;

typedef struct {
    const tr_view *target;
    const tr_view *weight; // of each class; may be NULL
    int64_t ignored;       // a target that counts for nothing
    tr_class_reduction reduction;
} tr_classes;

// The classes lie along axis 1 of self, or along a vector. target has the other axes.
tr_status tr_plan_nll_loss(tr_plan *p, const tr_view *self, tr_classes classes, tr_view *out,
                           tr_view *total_weight);
tr_status tr_plan_nll_loss_backward(tr_plan *p, const tr_view *grad, const tr_view *self,
                                    tr_classes classes, const tr_view *total_weight, tr_view *out);

typedef struct {
    const char *reduction; // it replaces that of the classes
    double smoothing;
    double z_scale; // must be 0
} tr_entropy_options;

tr_status tr_plan_class_entropy(tr_plan *p, const tr_view *x, tr_classes classes,
                                tr_entropy_options options, tr_view *loss, tr_view *log_prob);
// For a z_scale of 0: the z loss is 0, and nothing needs the log of the sum.
tr_status tr_plan_no_z_loss(tr_plan *p, const tr_view *loss, bool is_wanted, tr_view *z_loss,
                            tr_view *log_sum);
tr_status tr_plan_class_entropy_backward(tr_plan *p, const tr_view *grad, const tr_view *log_prob,
                                         tr_classes classes, tr_entropy_options options,
                                         tr_view *out);
