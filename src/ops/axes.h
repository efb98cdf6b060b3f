// Checking and splitting the axes of an operand.
#pragma once

#include "plan/plan.h"

// Refuses a rank outside [least, most].
tr_status tr_check_rank(tr_plan *p, const tr_view *view, int least, int most);

// `axis` as two, the first of extent `parts`, which divides it. Needs a rank below 8.
tr_view tr_split_axis(const tr_view *view, int axis, int64_t parts);
