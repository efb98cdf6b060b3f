// Operators that make one value out of many.
#pragma once

#include "ops/reduced.h"
#include "plan/steps/reduce.h"

// A sum, a mean or a product; the last and a sum of numbers alone are for real dtypes.
tr_status tr_plan_total(tr_plan *p, tr_reduction reduction, const tr_view *self, tr_ints dims,
                        bool keeps_dims, tr_dtype dtype, tr_view *out);
tr_status tr_plan_vector_norm(tr_plan *p, const tr_view *self, double order, tr_ints dims,
                              bool keeps_dims, tr_view *out);
tr_status tr_plan_trace(tr_plan *p, const tr_view *self, tr_view *out);
tr_status tr_plan_list_sum(tr_plan *p, tr_views tensors, tr_view *out);
