// Gated activations: one half of an axis, activated, times the other.
#pragma once

#include "ops/rules.h"

tr_status tr_plan_swiglu(tr_plan *p, const tr_view *self, int64_t dim, tr_view *out);
tr_status tr_plan_geglu(tr_plan *p, const tr_view *self, int64_t dim, bool by_tanh,
                        bool activates_first, tr_view *out, tr_view *activated);
