// Operators that pick entries along one axis.
#pragma once

#include "ops/rules.h"

typedef struct {
    int64_t dim;
    int64_t batch_dims; // leading axes that self and index share; negative counts from index's rank
    bool wraps;         // negative indices count from the end
} tr_gather_options;

tr_status tr_plan_gather(tr_plan *p, const tr_view *self, const tr_view *index,
                         tr_gather_options options, tr_view *out);
tr_status tr_plan_index_select(tr_plan *p, const tr_view *self, int64_t dim, const tr_view *index,
                               tr_view *out);
