// Splitting the axes of an operand.
#pragma once

#include "ops/rules.h"

// `axis` as two, the first of extent `parts`, which divides it. Needs a rank below 8.
tr_view tr_split_axis(const tr_view *view, int axis, int64_t parts);
