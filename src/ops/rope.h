// Rotary position embedding.
#pragma once

#include "ops/rules.h"

// With a `rotate` matrix, `mode` has no effect.
tr_status tr_plan_rope(tr_plan *p, const tr_view *x, const tr_view *cos, const tr_view *sin,
                       int64_t mode, const tr_view *rotate, tr_view *out);
