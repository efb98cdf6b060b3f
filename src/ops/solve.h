// Linear systems.
#pragma once

#include "ops/rules.h"

// `a_copy` may be NULL.
tr_status tr_plan_triangular_solve(tr_plan *p, const tr_view *b, const tr_view *a, bool is_upper,
                                   bool transposes, bool has_unit_diagonal, tr_view *x,
                                   tr_view *a_copy);
tr_status tr_plan_inverse(tr_plan *p, const tr_view *a, tr_view *out);
tr_status tr_plan_log_determinant(tr_plan *p, const tr_view *a, tr_view *sign, tr_view *logarithm);
