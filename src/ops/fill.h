// Operators that write given values: under a mask, beside a diagonal, or in a sequence.
#pragma once

#include "ops/rules.h"

typedef enum { TR_KEEP_LOWER, TR_KEEP_UPPER } tr_triangle;

tr_status tr_plan_masked_fill(tr_plan *p, const tr_view *self, const tr_view *mask,
                              const tr_view *value);
tr_status tr_plan_triangle(tr_plan *p, const tr_view *self, tr_triangle kept, int64_t diagonal,
                           tr_view *out);
tr_status tr_plan_arange(tr_plan *p, const tr_view *start, const tr_view *end, const tr_view *step,
                         tr_view *out);
