// Running products and extremes.
#pragma once

#include "ops/reduced.h"
#include "plan/steps/running.h"

tr_status tr_plan_running_product(tr_plan *p, const tr_view *self, int64_t dim, tr_dtype dtype,
                                  tr_view *out);
tr_status tr_plan_running_extreme(tr_plan *p, tr_running_function function, const tr_view *self,
                                  int64_t dim, tr_view *values, tr_view *places);
