// Finding where values belong in a sorted sequence.
#pragma once

#include "ops/reduced.h"

tr_status tr_plan_search(tr_plan *p, const tr_view *sequence, const tr_view *values, bool gives_i32,
                         bool is_right, const tr_view *sorter, tr_view *out);
