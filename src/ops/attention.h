// Fused attention.
#pragma once

#include "ops/rules.h"

typedef struct {
    const tr_view *bias, *mask; // or NULL
    const char *layout;
    int64_t heads, key_heads;
    double scale;
    int64_t sparse_mode, pre_tokens, next_tokens;
    tr_ints queries, keys; // how many count: none, one or a number for each batch
    bool refuses_bands;    // so the limits on tokens must cut off nothing
    bool wants_lse;
} tr_attention_options;

tr_status tr_plan_attention(tr_plan *p, const tr_view *query, tr_views key, tr_views value,
                            const tr_attention_options *options, tr_view *out);
