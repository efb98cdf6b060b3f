// Rotary position embedding.
#pragma once

#include "ops/rules.h"

// With a `rotate` matrix, `mode` has no effect.
tr_status tr_plan_rope(tr_plan *p, const tr_view *x, const tr_view *cos, const tr_view *sin,
                       int64_t mode, const tr_view *rotate, tr_view *out);
tr_status tr_plan_rope_in_place(tr_plan *p, tr_view *query, tr_view *key, const tr_view *cos,
                                const tr_view *sin, const char *mode);
// `gradient` has those of x, cos and sin. x and the last two may be NULL.
tr_status tr_plan_rope_grad(tr_plan *p, const tr_view *dy, const tr_view *cos, const tr_view *sin,
                            const tr_view *x, int64_t mode, tr_view *gradient[3]);
