// Largest and smallest elements, and questions about any or all of them.
#pragma once

#include "ops/reduced.h"
#include "plan/steps/reduce.h"

tr_status tr_plan_extreme(tr_plan *p, tr_reduction reduction, const tr_view *self, tr_ints dims,
                          bool keeps_dims, tr_view *out);
tr_status tr_plan_both_extremes(tr_plan *p, const tr_view *self, tr_ints dims, bool keeps_dims,
                                tr_view *least, tr_view *most);
tr_status tr_plan_extreme_place(tr_plan *p, tr_reduction reduction, const tr_view *self,
                                int64_t dim, bool keeps_dim, tr_view *values, tr_view *places);
tr_status tr_plan_truth(tr_plan *p, tr_reduction reduction, const tr_view *self, tr_ints dims,
                        bool keeps_dims, tr_view *out);
tr_status tr_plan_equal(tr_plan *p, const tr_view *self, const tr_view *other, tr_view *out);
tr_status tr_plan_is_in(tr_plan *p, const tr_view *element, const tr_view *tests, bool inverts,
                        tr_view *out);
