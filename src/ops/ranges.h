// Operators that write evenly spaced numbers.
#pragma once

#include "ops/rules.h"

typedef enum { TR_END_EXCLUDED, TR_END_INCLUDED } tr_range_end;

tr_status tr_plan_arange(tr_plan *p, const tr_view *start, const tr_view *end, const tr_view *step,
                         tr_range_end bound, tr_view *out);
// With a base, and no complex numbers, writes its powers with those exponents.
tr_status tr_plan_linspace(tr_plan *p, const tr_view *start, const tr_view *end, int64_t count,
                           const double *base, tr_view *out);
