// Operators that write entries by index along one axis.
#pragma once

#include "ops/rules.h"
#include "plan/steps/scatter.h"

tr_status tr_plan_index_copy(tr_plan *p, const tr_view *self, int64_t dim, const tr_view *index,
                             const tr_view *source);
tr_status tr_plan_index_fill(tr_plan *p, const tr_view *self, int64_t dim, tr_ints index,
                             const tr_view *value);
tr_status tr_plan_scatter(tr_plan *p, const tr_view *self, int64_t dim, const tr_view *index,
                          const tr_view *src, tr_scatter_mode mode, tr_view *out);
