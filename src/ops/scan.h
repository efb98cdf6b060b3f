// Running sums.
#pragma once

#include "ops/rules.h"

tr_status tr_plan_cumsum(tr_plan *p, const tr_view *self, int64_t dim, bool exclusive, bool reverse,
                         tr_view *out);
tr_status tr_plan_cumsum_as(tr_plan *p, const tr_view *self, int64_t dim, tr_dtype dtype,
                            tr_view *out);
