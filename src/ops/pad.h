// Operators that add a border.
#pragma once

#include "ops/rules.h"
#include "plan/steps/pad.h"

tr_status tr_plan_constant_pad(tr_plan *p, const tr_view *self, tr_ints pad, const tr_view *value,
                               tr_view *out);

typedef struct {
    tr_pad_mode mode; // reflect or replicate
    int axes;         // how many of the last are padded: 1 to 3
    tr_ints pads;
} tr_edge_pad;

tr_status tr_plan_edge_pad(tr_plan *p, const tr_view *self, tr_edge_pad pad, tr_view *out);
tr_status tr_plan_edge_pad_backward(tr_plan *p, const tr_view *grad, const tr_view *self,
                                    tr_edge_pad pad, tr_view *out);
