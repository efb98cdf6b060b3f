// Operators that write each element several times.
#pragma once

#include "ops/rules.h"

tr_status tr_plan_repeat(tr_plan *p, const tr_view *self, tr_ints repeats, tr_view *out);
tr_status tr_plan_repeat_interleave(tr_plan *p, const tr_view *self, int64_t repeats, int64_t dim,
                                    int64_t output_size, tr_view *out);
tr_status tr_plan_upsample_nearest(tr_plan *p, const tr_view *self, tr_ints size, tr_view *out);
