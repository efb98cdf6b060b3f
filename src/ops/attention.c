#include "ops/attention.h"

#include "ops/axes.h"
#include "plan/steps/attention.h"

#include <inttypes.h>
#include <string.h>

// Clients pass this as preTokens and nextTokens for no limit, however long the sequences are.
enum { NO_TOKEN_LIMIT = 65535 };
enum { BATCH, HEAD, ROW, LAST, HEAD_RANK }; // the axes of [B, N, S, D]

typedef enum { BNSD, BSND, BSH } layout;

static tr_status parse_layout(tr_plan *p, const char *name, layout *parsed)
{
    static const char *const names[] = {[BNSD] = "BNSD", [BSND] = "BSND", [BSH] = "BSH"};
    for (*parsed = BNSD; *parsed <= BSH; ++*parsed)
        if (strcmp(name, names[*parsed]) == 0)
            return TR_OK;
    return tr_refuse(p, "inputLayout is \"%.32s\"; allowed: BSND, BNSD, BSH", name);
}

// A tensor in the caller's layout as [B, N, S, D].
static tr_status by_heads(tr_plan *p, const tr_view *view, layout given, int64_t heads,
                          tr_view *result)
{
    int rank = given == BSH ? HEAD_RANK - 1 : HEAD_RANK;
    *result = *view;
    if (view->rank != rank)
        return tr_refuse(p, "%s has rank %d; inputLayout needs %d", tr_name(p, view), view->rank,
                         rank);
    if (given == BSH && view->shape[2] % heads == 0)
        *result = tr_split_axis(view, 2, heads);
    if (given != BNSD)
        *result = tr_swap_axes(result, HEAD, ROW);
    if (result->rank != HEAD_RANK || result->shape[HEAD] != heads)
        return tr_refuse(p, "%s has shape %s, which does not hold %" PRId64 " heads",
                         tr_name(p, view), tr_shape_text(view).text, heads);
    int64_t count;
    if (!tr_checked_count(result, &count))
        return tr_refuse(p,
                         "%s has shape %s, which with %" PRId64 " heads has too many rows to count",
                         tr_name(p, view), tr_shape_text(view).text, heads);
    if (result->shape[LAST] > TR_ATTENTION_MAX_WIDTH)
        return tr_refuse(p, "%s has heads of width %" PRId64 "; the limit is %d", tr_name(p, view),
                         result->shape[LAST], TR_ATTENTION_MAX_WIDTH);
    return TR_OK;
}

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

static tr_status check_shapes(tr_plan *p, const tr_view *q, const tr_view *k, const tr_view *v)
{
    if (k->shape[BATCH] != q->shape[BATCH] || v->shape[BATCH] != q->shape[BATCH] ||
        k->shape[LAST] != q->shape[LAST] || v->shape[ROW] != k->shape[ROW])
        return tr_refuse(p,
                         "as [B, N, S, D], query, key and value are %s, %s and %s; all must share "
                         "B, the first two D and the last two S",
                         tr_shape_text(q).text, tr_shape_text(k).text, tr_shape_text(v).text);
    if (q->shape[LAST] == 0 && v->shape[LAST] != 0)
        return tr_refuse(p, "query has heads of width 0; allowed: 1 to %d", TR_ATTENTION_MAX_WIDTH);
    return TR_OK;
}

// The bias or the mask as [B, H, G, S, T].
static tr_status fit_to_scores(tr_plan *p, const tr_view *given, const tr_view *scores,
                               int64_t key_heads, tr_view *fitted)
{
    *fitted = *given;
    for (int back = 1; back <= 2 && back <= given->rank; back++) {
        int64_t *extent = &fitted->shape[given->rank - back];
        *extent = tr_min64(*extent, scores->shape[HEAD_RANK - back]);
    }
    if (!tr_expands_to(fitted, scores))
        return tr_refuse(p, "%s has shape %s, which does not cover scores of shape %s",
                         tr_name(p, given), tr_shape_text(given).text, tr_shape_text(scores).text);
    tr_view expanded = tr_expand(fitted, scores);
    *fitted = tr_split_axis(&expanded, HEAD, key_heads);
    return TR_OK;
}

static tr_status declare_output(tr_plan *p, const tr_view *query, layout given, int64_t heads,
                                int64_t width, tr_view *out)
{
    tr_view result = *query;
    result.shape[result.rank - 1] = given == BSH ? tr_capped_mul(heads, width) : width;
    return tr_output(p, out, &result, TR_OUT_CASTS);
}

tr_status tr_plan_attention(tr_plan *p, const tr_view *query, tr_views key, tr_views value,
                            const tr_attention_options *options, tr_view *out)
{
    const int64_t heads = options->heads;
    const int64_t key_heads = options->key_heads ? options->key_heads : heads;
    layout given;
    TR_TRY(parse_layout(p, options->layout, &given));
    TR_TRY(check_options(p, key, value, options, key_heads));
    tr_view view[TR_ATTENTION_VIEWS];
    tr_view *q = &view[TR_ATTENTION_QUERY];
    tr_view *k = &view[TR_ATTENTION_KEY];
    tr_view *v = &view[TR_ATTENTION_VALUE];
    TR_TRY(by_heads(p, query, given, heads, q));
    TR_TRY(by_heads(p, key.view, given, key_heads, k));
    TR_TRY(by_heads(p, value.view, given, key_heads, v));
    TR_TRY(check_shapes(p, q, k, v));
    TR_TRY(check_token_limit(p, "preTokens", options->pre_tokens, q->shape[ROW]));
    TR_TRY(check_token_limit(p, "nextTokens", options->next_tokens, k->shape[ROW]));

    tr_view scores = *q;
    scores.shape[LAST] = k->shape[ROW];
    tr_view *bias = options->bias ? &view[TR_ATTENTION_BIAS] : NULL;
    tr_view *mask = options->mask ? &view[TR_ATTENTION_MASK] : NULL;
    if (bias)
        TR_TRY(fit_to_scores(p, options->bias, &scores, key_heads, bias));
    if (mask) {
        tr_view wide =
            options->mask->rank == 3 ? tr_insert_axis(options->mask, HEAD, 1) : *options->mask;
        wide.dtype = TR_BOOL;
        TR_TRY(fit_to_scores(p, &wide, &scores, key_heads, mask));
    }
    tr_view *result = &view[TR_ATTENTION_OUT];
    TR_TRY(declare_output(p, query, given, heads, v->shape[LAST], out));
    TR_TRY(by_heads(p, out, given, heads, result));

    *result = tr_split_axis(result, HEAD, key_heads);
    *q = tr_split_axis(q, HEAD, key_heads);
    *k = tr_insert_axis(k, TR_ATTENTION_GROUP_AXIS, heads / key_heads);
    *v = tr_insert_axis(v, TR_ATTENTION_GROUP_AXIS, heads / key_heads);
    return tr_attention(p, (const tr_view *[]){result, q, k, v, bias, mask}, (float)options->scale);
}
