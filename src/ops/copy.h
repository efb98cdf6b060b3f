// Copies and casts between any two views.
#pragma once

#include "ops/rules.h"

tr_status tr_plan_cast(tr_plan *p, const tr_view *self, tr_dtype dtype, tr_view *out);
// `to` has a shape of its own, to which `from` is broadcast.
tr_status tr_plan_copy(tr_plan *p, const tr_view *from, const tr_view *to);
