// Variances, log-sum-exp and histograms.
#pragma once

#include "ops/reduced.h"
#include "plan/steps/reduce.h"

tr_status tr_plan_variance(tr_plan *p, tr_reduction reduction, const tr_view *self, tr_ints dims,
                           int64_t correction, bool keeps_dims, tr_view *out, tr_view *mean);
tr_status tr_plan_log_sum_exp(tr_plan *p, const tr_view *self, tr_ints dims, bool keeps_dims,
                              tr_view *out);
tr_status tr_plan_bincount(tr_plan *p, const tr_view *self, const tr_view *weights,
                           int64_t least_length, tr_view *out);
tr_status tr_plan_histogram(tr_plan *p, const tr_view *self, int64_t bins, double low, double high,
                            tr_view *out);
