#include "ops/attention.h"

#include "ops/heads.h"
#include "plan/steps/map.h"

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

static tr_status check_lengths(tr_plan *p, tr_ints lengths, const tr_view *rows)
{
    const int64_t batch = rows->shape[TR_HEAD_BATCH];
    bool fit = lengths.count <= 1 || lengths.count == batch;
    for (int64_t i = 0; i < lengths.count; i++)
        fit &= lengths.value[i] >= 0 && lengths.value[i] <= rows->shape[TR_HEAD_ROW];
    if (fit)
        return TR_OK;
    return tr_refuse(p,
                     "the actual lengths of %s must be 1 or %" PRId64 " numbers from 0 to %" PRId64,
                     tr_name(p, rows), batch, rows->shape[TR_HEAD_ROW]);
}

// The batches of one step, and how many of their queries and keys count.
typedef struct {
    int64_t first, count, queries, keys;
} batches;

static int64_t length_of(tr_ints lengths, int64_t batch, const tr_view *rows)
{
    return lengths.count ? lengths.value[tr_min64(batch, lengths.count - 1)]
                         : rows->shape[TR_HEAD_ROW];
}

static tr_view part_of(const tr_view *view, batches b, int64_t first_row, int64_t rows)
{
    const tr_view some = tr_slice(view, TR_HEAD_BATCH, b.first, b.count, 1);
    return tr_slice(&some, TR_ATTENTION_ROW_AXIS, first_row, rows, 1);
}

// `all` has the operands for every batch and row, or NULL.
static tr_status attend(tr_plan *p, const tr_view *const all[], batches b,
                        const tr_attention_options *options)
{
    tr_view part[TR_ATTENTION_VIEWS];
    const tr_view *view[TR_ATTENTION_VIEWS] = {NULL};
    for (int i = 0; i < TR_ATTENTION_VIEWS; i++) {
        if (!all[i])
            continue;
        bool has_keys = i == TR_ATTENTION_KEY || i == TR_ATTENTION_VALUE;
        part[i] = part_of(all[i], b, 0, has_keys ? b.keys : b.queries);
        if (i >= TR_ATTENTION_BIAS)
            part[i].shape[TR_ATTENTION_LAST_AXIS] = b.keys;
        view[i] = &part[i];
    }
    tr_attention_params attention = {
        .scale = (float)options->scale, .bias_scale = 1, .kept_scale = 1};
    if (options->mask && tr_is_band(options->sparse_mode))
        attention.band = tr_band_of(b.queries, b.keys, options->sparse_mode, options->pre_tokens,
                                    options->next_tokens);
    TR_TRY(tr_attention(p, view, &attention));
    const tr_view *out = all[TR_ATTENTION_OUT];
    const int64_t padding = out->shape[TR_ATTENTION_ROW_AXIS] - b.queries;
    if (padding == 0)
        return TR_OK;
    const tr_view rest = part_of(out, b, b.queries, padding);
    return tr_fill(p, &rest, tr_integer(0));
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
    if (options->refuses_bands) {
        TR_TRY(check_token_limit(p, "preTokens", options->pre_tokens, h.query.shape[TR_HEAD_ROW]));
        TR_TRY(check_token_limit(p, "nextTokens", options->next_tokens, h.key.shape[TR_HEAD_ROW]));
    }
    TR_TRY(check_lengths(p, options->queries, &h.query));
    TR_TRY(check_lengths(p, options->keys, &h.key));
    const tr_view *mask = tr_is_band(options->sparse_mode) ? NULL : options->mask;
    tr_scoring s;
    TR_TRY(tr_group_heads(p, &h, options->bias, mask, &s));
    tr_view result;
    TR_TRY(tr_declare_attention_result(p, query, &h, out, &result));
    result = tr_split_axis(&result, TR_HEAD, key_heads);
    const tr_view *const all[] = {&result,
                                  NULL,
                                  NULL,
                                  &s.query,
                                  &s.key,
                                  &s.value,
                                  options->bias ? &s.bias : NULL,
                                  mask ? &s.mask : NULL,
                                  NULL};
    const int64_t batch = h.query.shape[TR_HEAD_BATCH];
    const int64_t together = options->queries.count > 1 || options->keys.count > 1 ? 1 : batch;
    for (int64_t i = 0; i < batch; i += together)
        TR_TRY(attend(p, all,
                      (batches){i, together, length_of(options->queries, i, &h.query),
                                length_of(options->keys, i, &h.key)},
                      options));
    return TR_OK;
}
