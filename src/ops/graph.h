// Planning for the graph operators that no aclnn operator covers.
#pragma once

#include "math/functions.h"
#include "ops/rules.h"

// y = fn(x1, x2) with broadcasting, but without promotion.
tr_status tr_plan_one_dtype(tr_plan *p, tr_fn fn, const tr_view *x1, const tr_view *x2, tr_view *y);

tr_status tr_plan_map_index(tr_plan *p, const tr_view *x, const tr_view *data_seq,
                            const tr_view *level_index, bool transpose, tr_view *y);
