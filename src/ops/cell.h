// The LSTM and GRU recurrences, for one layer and direction. Each time step is a few plan steps.
#pragma once

#include "plan/plan.h"

enum { TR_MOST_STATES = 2, TR_MOST_KEPT = 7, TR_KEPT_H = 4, TR_SPARE_PARTS = 4 };

// Sequences are [T, B, ...] in the order in which the pass reads them. A part is H wide.
typedef struct {
    int64_t width;                 // H
    tr_view weight;                // weight_hh
    const tr_view *bias;           // bias_hh, or NULL
    tr_view first[TR_MOST_STATES]; // h and c before the first time step
    tr_view gates, spare;          // temporaries: a part for each gate, and TR_SPARE_PARTS
    tr_view kept[TR_MOST_KEPT];    // what the gradient needs; state k is at TR_KEPT_H + k
} tr_pass;

typedef struct {
    int gates, states, kept;
    bool has_hidden_grads; // the gradients of h's share of the gates differ from the input's
    // With the input's share in `gates`, prepare sets `kept` to parts of the temporaries, and
    // advance computes them for one time.
    tr_status (*prepare)(tr_plan *p, tr_pass *pass);
    tr_status (*advance)(tr_plan *p, const tr_pass *pass, int64_t t);
    // From `kept`, these write the gates' gradients to `gates`, and any hidden ones to the first
    // parts of `spare`, whose last part holds the h before each time step. step_back turns
    // `carried`, the gradients of the states after time t, into those of the states before it.
    tr_status (*prepare_back)(tr_plan *p, const tr_pass *pass);
    tr_status (*step_back)(tr_plan *p, const tr_pass *pass, int64_t t, const tr_view carried[]);
} tr_cell;

extern const tr_cell tr_lstm_cell, tr_gru_cell;

// `count` parts of the last axis, from part `first` on.
tr_view tr_parts(const tr_view *view, int64_t width, int first, int count);
tr_view tr_state_before(const tr_pass *pass, int state, int64_t t);
// Writes to `out` the state before each time step.
tr_status tr_states_before(tr_plan *p, const tr_pass *pass, int state, const tr_view *out);
// out = a b + bias, which may be NULL or out itself.
tr_status tr_product_plus(tr_plan *p, const tr_view *out, const tr_view *a, const tr_view *b,
                          const tr_view *bias);
