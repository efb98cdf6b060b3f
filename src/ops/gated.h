// Activations in which one half of a tensor gates the other, and their gradients.
#pragma once

#include "ops/rules.h"

tr_status tr_plan_glu(tr_plan *p, const tr_view *self, int64_t dim, tr_view *out);
tr_status tr_plan_swiglu(tr_plan *p, const tr_view *self, int64_t dim, tr_view *out);
tr_status tr_plan_gelu_mul(tr_plan *p, const tr_view *self, const char *approximate, tr_view *out);
tr_status tr_plan_geglu(tr_plan *p, const tr_view *self, int64_t dim, bool by_tanh,
                        bool activates_first, tr_view *out, tr_view *activated);
tr_status tr_plan_clipped_swiglu(tr_plan *p, const tr_view *self, int64_t dim, double alpha,
                                 double limit, double bias, bool is_interleaved, tr_view *out);

tr_status tr_plan_glu_backward(tr_plan *p, const tr_view *gradient, const tr_view *self,
                               int64_t dim, tr_view *out);
tr_status tr_plan_swiglu_backward(tr_plan *p, const tr_view *gradient, const tr_view *self,
                                  int64_t dim, tr_view *out);
tr_status tr_plan_geglu_backward(tr_plan *p, const tr_view *gradient, const tr_view *self,
                                 const tr_view *activated, int64_t dim, bool by_tanh,
                                 bool activates_first, tr_view *out);
