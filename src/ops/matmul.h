// Matrix products.
#pragma once

#include "ops/rules.h"

tr_status tr_plan_matmul(tr_plan *p, const tr_view *a, const tr_view *b, tr_view *out);
// `order` has three axes each of a, b and the result.
tr_status tr_plan_transposed_matmul(tr_plan *p, const tr_view *a, const tr_view *b,
                                    const tr_ints order[3], int64_t parts, tr_view *out);
tr_status tr_plan_cross(tr_plan *p, const tr_view *a, const tr_view *b, int64_t dim, tr_view *out);
// A `group` of 0 means one scale for all of a column. `bias` may be NULL.
tr_status tr_plan_quantised_matmul(tr_plan *p, const tr_view *x, const tr_view *weight,
                                   const tr_view *scale, int64_t group, const tr_view *bias,
                                   tr_view *out);

tr_status tr_check_matmul_ranks(tr_plan *p, const tr_view *a, int a_rank, const tr_view *b,
                                int b_rank);
tr_status tr_check_matmul_weight(tr_plan *p, const tr_view *weight);
// The shape of the product of two views of rank 2 or more.
tr_status tr_product_shape(tr_plan *p, const tr_view *a, const tr_view *b, tr_view *result);
