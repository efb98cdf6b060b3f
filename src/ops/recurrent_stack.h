// What the plans of a recurrent network and of its gradients share.
#pragma once

#include "ops/recurrent.h"

enum { TR_WEIGHT_IH, TR_WEIGHT_HH, TR_BIAS_IH, TR_BIAS_HH };

// A checked network. A pass is one direction of one layer.
typedef struct {
    const tr_network *network;
    const tr_cell *cell;
    int directions, passes, params_per_pass;
    int64_t width;
    tr_view input;        // time first, as all sequences here are
    tr_view gates, spare; // temporaries that the passes share
    tr_view idle;         // with batch sizes: bools [T, B, 1], true past the end of a sequence
} tr_stack;

// Swaps between time first and the caller's order.
tr_view tr_in_other_order(const tr_stack *s, const tr_view *sequence);
tr_view tr_in_pass_order(const tr_stack *s, int pass, const tr_view *sequence);
tr_view tr_stack_form(const tr_stack *s, int64_t width);
tr_view tr_stack_output_form(const tr_stack *s);
int64_t tr_pass_input_width(const tr_stack *s, int pass);
const tr_view *tr_pass_param(const tr_stack *s, int pass, int which);
tr_status tr_stack_temporary(tr_plan *p, const tr_stack *s, int64_t width, tr_view *made);
// An absent view passes.
tr_status tr_check_stack_form(tr_plan *p, const tr_stack *s, const tr_view *view, tr_view form);
tr_status tr_check_stack_count(tr_plan *p, const char *what, int count, int wanted);
// The input or its gradient as [T, B, I].
tr_view tr_stack_input(const tr_stack *s, const tr_view *input);
// Puts `other` in the place of a state wherever the sequence has ended at the pass's time t.
tr_status tr_hold_idle(tr_plan *p, const tr_stack *s, int pass, int64_t t, const tr_view *state,
                       const tr_view *other);
tr_status tr_clear_idle(tr_plan *p, const tr_stack *s, const tr_view *sequence);
tr_status tr_set_up_stack(tr_plan *p, const tr_network *network, tr_stack *s);
tr_pass tr_stack_pass(const tr_stack *s, int index);
// A pass's share of its layer's output, in the pass's order.
tr_view tr_pass_share(const tr_stack *s, int pass, const tr_view *output);
