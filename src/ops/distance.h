// Distances between rows, and limiting the norms of slices.
#pragma once

#include "ops/reduced.h"

tr_status tr_plan_distances(tr_plan *p, const tr_view *a, const tr_view *b, double order,
                            tr_view *out);
tr_status tr_plan_pair_distances(tr_plan *p, const tr_view *self, double order, tr_view *out);
tr_status tr_plan_renorm(tr_plan *p, const tr_view *self, double order, int64_t dim, double limit,
                         tr_view *out);
// Scales down each slice along `axis` whose norm is over the limit. `out` may be `self`.
tr_status tr_limit_norms(tr_plan *p, const tr_view *self, int axis, double order, double limit,
                         const tr_view *out);
