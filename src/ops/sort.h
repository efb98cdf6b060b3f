// Sorting, and picking elements by their rank.
#pragma once

#include "ops/reduced.h"
#include "plan/steps/sort.h"

tr_status tr_plan_sort(tr_plan *p, const tr_view *self, int64_t dim, bool descending,
                       tr_view *values, tr_view *places);
tr_status tr_plan_top(tr_plan *p, const tr_view *self, int64_t k, int64_t dim, bool largest,
                      tr_view *values, tr_view *places);
tr_status tr_plan_kth_value(tr_plan *p, const tr_view *self, int64_t k, int64_t dim, bool keeps_dim,
                            tr_view *values, tr_view *places);
tr_status tr_plan_median(tr_plan *p, tr_sort_start median, const tr_view *self, int64_t dim,
                         bool keeps_dim, tr_view *values, tr_view *places);
tr_status tr_plan_whole_median(tr_plan *p, tr_sort_start median, const tr_view *self, tr_view *out);
