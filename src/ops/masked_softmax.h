// Softmax of scaled scores with some of them hidden, and its gradient.
#pragma once

#include "ops/rules.h"

typedef struct {
    const tr_view *mask; // may be NULL if is_causal
    double scale;
    bool is_causal;
} tr_masking;

tr_status tr_plan_masked_softmax(tr_plan *p, const tr_view *x, tr_masking how, tr_view *out);
tr_status tr_plan_masked_softmax_grad(tr_plan *p, const tr_view *grad, const tr_view *y,
                                      tr_masking how, tr_view *out);
