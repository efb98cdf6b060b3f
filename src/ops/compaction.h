// Operators that keep, list or fill the places that flags mark. See plan/counted.h for their
// outputs.
#pragma once

#include "ops/rules.h"

tr_status tr_plan_masked_select(tr_plan *p, const tr_view *self, const tr_view *mask, tr_view *out);
// `counted_axis` of out runs over the places, and the other over their coordinates.
tr_status tr_plan_nonzero(tr_plan *p, const tr_view *self, int counted_axis, tr_view *out);
tr_status tr_plan_masked_scatter(tr_plan *p, const tr_view *self, const tr_view *mask,
                                 const tr_view *source);

// The coordinates of a mask's true flags, a row for each, when a caller has said how many there
// are. More are bad data, and so are fewer once the rows are used as indices.
tr_status tr_known_coordinates(tr_plan *p, const tr_view *mask, int64_t count,
                               tr_view *coordinates);
