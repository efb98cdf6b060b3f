// Fused attention for training, and its gradient. An absent tensor is NULL.
#pragma once

#include "ops/rules.h"

typedef struct {
    // What every form has.
    const tr_view *query, *key, *value, *pse, *drop_mask, *mask;
    double scale, keep_prob;
    int64_t pre_tokens, next_tokens, heads;
    const char *layout;
    int64_t sparse_mode;

    int64_t pse_type;
    tr_ints query_ends, key_ends, query_start, key_start;
    bool has_seed;
    int64_t seed, offset;
} tr_flash_call;

// `unused` is an output that callers pass empty.
tr_status tr_plan_flash(tr_plan *p, const tr_flash_call *call, tr_view *top, tr_view *total,
                        tr_view *unused, tr_view *out);

typedef struct {
    const tr_view *dout, *top, *total, *out;
    tr_view *dquery, *dkey, *dvalue, *dpse, *unused;
} tr_flash_gradients;

tr_status tr_plan_flash_grad(tr_plan *p, const tr_flash_call *call, const tr_flash_gradients *of);
