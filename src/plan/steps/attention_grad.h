// Attention grad: the gradients of the attention step's inputs, from that of its result, in f32.
//
// With the weights w = exp(scores - top) / total, which are 0 where a key takes no part or total
// is 0, and with d for the derivative of dropout:
//
//   dscores = w * (d * (dout @ value^T) - sum(dout * out))
//   dquery = scale * dscores @ key      dvalue = (d * w)^T @ dout
//   dkey = scale * dscores^T @ query    dbias = bias_scale * dscores
//
// The inputs and the parameters are as in plan/steps/attention.h; dout has out's shape, and only
// the first column of top and total is read. dkey and dvalue have extent 1 along G, over which they
// are summed. dbias may be absent, and is summed over S if its extent there is 1. A hidden key or
// value that is not finite may reach the gradients.
#pragma once

#include "plan/steps/attention.h"

enum {
    TR_ATTENTION_GRAD_DQUERY,
    TR_ATTENTION_GRAD_DKEY,
    TR_ATTENTION_GRAD_DVALUE,
    TR_ATTENTION_GRAD_DBIAS,
    TR_ATTENTION_GRAD_DOUT,
    // The attention step's own operand i is this plus i.
    TR_ATTENTION_GRAD_FORWARD,
    TR_ATTENTION_GRAD_VIEWS = TR_ATTENTION_GRAD_FORWARD + TR_ATTENTION_VIEWS,
};

// D and E are at least 1.
tr_status tr_attention_grad(tr_plan *p, const tr_view *const view[TR_ATTENTION_GRAD_VIEWS],
                            const tr_attention_params *attention);

// The nest is B and H, and a block is one head of keys with all its queries. Each tile of keys
// meets them a strip at a time, and the weights are computed again.
enum { TR_ATTENTION_GRAD_STRIP = 48 };

// What a thread keeps of each query.
typedef struct {
    float top, inverse_total, mean_gradient;
} tr_attention_grad_row;

// Offsets in the scratch, of one side's rows: queries and keys, or their results and values.
typedef struct {
    int64_t stride;              // bytes between rows
    int64_t strip, strip_panels; // of query, or of dout
    int64_t columns, sums;       // the tile of keys or values, packed as columns; its gradient
} tr_attention_grad_side;

typedef struct {
    tr_attention_grad_side keys, values;
    int64_t key_panels, bias, weights, dscores, turned, dbias, rows, dquery;
    int64_t bytes;
} tr_attention_grad_layout;

void tr_attention_grad_lay_out(const tr_step *step, tr_attention_grad_layout *layout);
