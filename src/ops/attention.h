// Fused attention.
#pragma once

#include "ops/rules.h"

typedef struct {
    const tr_view *bias, *mask; // or NULL
    const char *layout;
    int64_t heads, key_heads;
    double scale;
    int64_t pre_tokens, next_tokens;
    bool wants_lse;
} tr_attention_options;

tr_status tr_plan_attention(tr_plan *p, const tr_view *query, tr_views key, tr_views value,
                            const tr_attention_options *options, tr_view *out);
