// Stacks of recurrent layers, and their gradients. Unlike other plans, these grow with an extent:
// the sequence's length, which is limited for that reason.
#pragma once

#include "ops/cell.h"
#include "ops/rules.h"

typedef struct {
    const tr_cell *cell;
    const tr_view *input;
    tr_views params, states;
    bool has_biases;
    int64_t layers;
    double dropout;
    bool is_bidirectional, is_batch_first;
    // Or NULL. At time t only that many sequences go on; input is then [T * B, I]. For LSTMs only.
    const tr_view *batch_sizes;
} tr_network;

// `last` has an output for each of the cell's states, and `kept` a list for each thing it keeps,
// which gets zeros unless it `keeps`.
tr_status tr_plan_recurrent(tr_plan *p, const tr_network *network, tr_view *output,
                            tr_view *const last[], bool keeps, const tr_outputs kept[]);

typedef struct {
    const tr_view *output, *last[TR_MOST_STATES]; // given; NULL stands for zeros
    tr_view *input, *first[TR_MOST_STATES];       // wanted
    tr_outputs params;
} tr_network_grads;

tr_status tr_plan_recurrent_grad(tr_plan *p, const tr_network *network,
                                 const tr_network_grads *grads, const tr_views kept[]);
