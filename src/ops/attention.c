#include "ops/attention.h"

#include "ops/axes.h"
#include "ops/heads.h"
#include "plan/steps/attention.h"

#include <inttypes.h>

// Clients pass this as preTokens and nextTokens for no limit, however long the sequences are.
enum { NO_TOKEN_LIMIT = 65535 };

static tr_status check_options(tr_plan *p, tr_views key, tr_views value,
                               const tr_attention_options *options, int64_t key_heads)
{
    if (key.count != 1 || value.count != 1)
        return tr_refuse(p, "key and value list %d and %d tensors; each must list one", key.count,
                         value.count);
    if (options->heads % key_heads != 0)
        return tr_refuse(p, "numHeads, %" PRId64 ", is no multiple of numKeyValueHeads, %" PRId64,
                         options->heads, key_heads);
    if (options->wants_lse)
        return tr_refuse(p, "softmaxLseFlag is not implemented; it must be false");
    return TR_OK;
}

static tr_status check_token_limit(tr_plan *p, const char *name, int64_t limit, int64_t length)
{
    int64_t least = tr_min64(length - 1, NO_TOKEN_LIMIT);
    if (limit >= least)
        return TR_OK;
    return tr_refuse(
        p, "%s is %" PRId64 ", but bands are not implemented; allowed: %" PRId64 " or more", name,
        limit, least);
}

tr_status tr_plan_attention(tr_plan *p, const tr_view *query, tr_views key, tr_views value,
                            const tr_attention_options *options, tr_view *out)
{
    const int64_t heads = options->heads;
    const int64_t key_heads = options->key_heads ? options->key_heads : heads;
    tr_heads h;
    TR_TRY(tr_parse_layout(p, options->layout, TR_LAYOUT_SBH, &h.layout));
    TR_TRY(check_options(p, key, value, options, key_heads));
    TR_TRY(tr_split_heads(p, query, heads, key.view, value.view, key_heads, &h));
    TR_TRY(check_token_limit(p, "preTokens", options->pre_tokens, h.query.shape[TR_HEAD_ROW]));
    TR_TRY(check_token_limit(p, "nextTokens", options->next_tokens, h.key.shape[TR_HEAD_ROW]));
    tr_scoring s;
    TR_TRY(tr_group_heads(p, &h, options->bias, options->mask, &s));
    tr_view result;
    TR_TRY(tr_declare_attention_result(p, query, &h, out, &result));
    result = tr_split_axis(&result, TR_HEAD, key_heads);
    return tr_attention(
        p,
        (const tr_view *[]){&result, NULL, NULL, &s.query, &s.key, &s.value,
                            options->bias ? &s.bias : NULL, options->mask ? &s.mask : NULL, NULL},
        &(tr_attention_params){.scale = (float)options->scale, .bias_scale = 1, .kept_scale = 1});
}
