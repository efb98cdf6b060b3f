// Operators that drop repeated values. See plan/counted.h for their outputs.
#pragma once

#include "ops/rules.h"

// An output that is not wanted is left alone, whatever its shape, and inferred as empty.
typedef struct {
    tr_view *values, *inverse, *counts; // the operator may lack counts
    bool wants_inverse, wants_counts;
} tr_unique_outputs;

tr_status tr_plan_unique(tr_plan *p, const tr_view *self, tr_unique_outputs out);

enum { TR_UNIQUE_FLAT = 1000 }; // in place of a dim
tr_status tr_plan_unique_consecutive(tr_plan *p, const tr_view *self, int64_t dim,
                                     tr_unique_outputs out);
tr_status tr_plan_unique_dim(tr_plan *p, const tr_view *self, int64_t dim, tr_unique_outputs out);
