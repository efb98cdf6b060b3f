// Operators that rearrange elements: copies between views.
#pragma once

#include "ops/rules.h"

tr_status tr_plan_permute(tr_plan *p, const tr_view *self, tr_ints dims, tr_view *out);
tr_status tr_plan_slice(tr_plan *p, const tr_view *self, int64_t dim, int64_t start, int64_t end,
                        int64_t step, tr_view *out);
tr_status tr_plan_cat(tr_plan *p, tr_views tensors, int64_t dim, tr_view *out);
tr_status tr_plan_roll(tr_plan *p, const tr_view *self, tr_ints shifts, tr_ints dims, tr_view *out);
tr_status tr_plan_stack(tr_plan *p, tr_views tensors, int64_t dim, tr_view *out);
tr_status tr_plan_split(tr_plan *p, const tr_view *self, tr_ints sizes, int64_t dim,
                        tr_outputs out);
tr_status tr_plan_flip(tr_plan *p, const tr_view *self, tr_ints dims, tr_view *out);
tr_status tr_plan_channel_shuffle(tr_plan *p, const tr_view *self, int64_t groups, tr_view *out);

// The view itself if it is dense, or else a dense copy.
tr_status tr_dense_input(tr_plan *p, const tr_view *view, tr_view *dense);
