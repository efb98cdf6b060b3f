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
// index has self's rank, and names an entry along dim for each element of out.
tr_status tr_plan_gather_elements(tr_plan *p, const tr_view *self, int64_t dim,
                                  const tr_view *index, tr_view *out);

// For lowerings. Each makes a temporary, and its last argument may be one of the others.

// The entries of `table` along `axis` that `index` names.
tr_status tr_picked_entries(tr_plan *p, const tr_view *table, int axis, const tr_view *index,
                            tr_view *picked);
// The indices counted from the front. One that is out of range is bad data, and stays out of range.
tr_status tr_check_indices(tr_plan *p, const tr_view *index, int64_t limit, bool wraps,
                           tr_view *checked);

// Refuses an index of another rank than `view`, or that is larger on any axis but `free_axis`.
tr_status tr_check_covers(tr_plan *p, const tr_view *view, const tr_view *index, int free_axis);
