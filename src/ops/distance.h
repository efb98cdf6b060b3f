// Distances between rows, and limiting the norms of slices.
#pragma once

#include "ops/reduced.h"

tr_status tr_plan_distances(tr_plan *p, const tr_view *a, const tr_view *b, double order,
                            tr_view *out);
tr_status tr_plan_pair_distances(tr_plan *p, const tr_view *self, double order, tr_view *out);
tr_status tr_plan_renorm(tr_plan *p, const tr_view *self, double order, int64_t dim, double limit,
                         tr_view *out);
// A temporary with the factor that brings the norm of each slice along `axis` down to the limit, or
// else 1. It has self's rank, and self is not empty.
tr_status tr_find_limiting_factors(tr_plan *p, const tr_view *self, int axis, double order,
                                   double limit, tr_view *factors);
