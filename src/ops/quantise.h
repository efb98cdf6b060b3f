// Fake quantisation: values rounded to the levels of an integer type, and left as floats.
#pragma once

#include "ops/rules.h"

// `scale` and `zero` have one element each.
tr_status tr_plan_fake_quantise(tr_plan *p, const tr_view *self, const tr_view *scale,
                                const tr_view *zero, bool is_enabled, int64_t least, int64_t most,
                                tr_view *out, tr_view *mask);
// They are vectors, with an element for each index of self along `dim`.
tr_status tr_plan_fake_quantise_along(tr_plan *p, const tr_view *self, const tr_view *scale,
                                      const tr_view *zero, int64_t dim, int64_t least, int64_t most,
                                      tr_view *out, tr_view *mask);
