// Operators that add a border.
#pragma once

#include "ops/rules.h"

tr_status tr_plan_constant_pad(tr_plan *p, const tr_view *self, tr_ints pad, const tr_view *value,
                               tr_view *out);
tr_status tr_plan_reflection_pad(tr_plan *p, const tr_view *self, tr_ints padding, tr_view *out);
