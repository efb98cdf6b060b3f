#include "ops/heads.h"

#include <inttypes.h>
#include <string.h>

tr_status tr_parse_layout(tr_plan *p, const char *name, tr_head_layout last, tr_head_layout *layout)
{
    static const char *const names[] = {"BSND", "BNSD", "BSH", "SBH", "TND"};
    for (*layout = TR_LAYOUT_BSND; *layout <= last; ++*layout)
        if (strcmp(name, names[*layout]) == 0)
            return TR_OK;
    return tr_refuse(p, "inputLayout is \"%.32s\"; allowed: BSND, BNSD, BSH, SBH%s", name,
                     last == TR_LAYOUT_TND ? ", TND" : "");
}

static bool joins_heads(tr_head_layout layout)
{
    return layout == TR_LAYOUT_BSH || layout == TR_LAYOUT_SBH;
}

tr_status tr_by_heads(tr_plan *p, const tr_view *view, tr_head_layout layout, int64_t heads,
                      tr_view *result)
{
    int rank = layout >= TR_LAYOUT_BSH ? TR_HEAD_RANK - 1 : TR_HEAD_RANK;
    *result = *view;
    if (view->rank != rank)
        return tr_refuse(p, "%s has rank %d; inputLayout needs %d", tr_name(p, view), view->rank,
                         rank);
    if (layout == TR_LAYOUT_TND)
        *result = tr_insert_axis(view, 0, 1);
    if (joins_heads(layout) && view->shape[2] % heads == 0)
        *result = tr_split_axis(view, 2, heads);
    if (layout == TR_LAYOUT_SBH)
        *result = tr_swap_axes(result, 0, 1);
    if (layout != TR_LAYOUT_BNSD)
        *result = tr_swap_axes(result, TR_HEAD, TR_HEAD_ROW);
    if (result->rank != TR_HEAD_RANK || result->shape[TR_HEAD] != heads)
        return tr_refuse(p, "%s has shape %s, which does not hold %" PRId64 " heads",
                         tr_name(p, view), tr_shape_text(view).text, heads);
    int64_t count;
    if (!tr_checked_count(result, &count))
        return tr_refuse(p,
                         "%s has shape %s, which with %" PRId64 " heads has too many rows to count",
                         tr_name(p, view), tr_shape_text(view).text, heads);
    if (result->shape[TR_HEAD_LAST] > TR_ATTENTION_MAX_WIDTH)
        return tr_refuse(p, "%s has heads of width %" PRId64 "; the limit is %d", tr_name(p, view),
                         result->shape[TR_HEAD_LAST], TR_ATTENTION_MAX_WIDTH);
    return TR_OK;
}

tr_status tr_split_heads(tr_plan *p, const tr_view *query, int64_t heads, const tr_view *key,
                         const tr_view *value, int64_t key_heads, tr_heads *h)
{
    TR_TRY(tr_by_heads(p, query, h->layout, heads, &h->query));
    TR_TRY(tr_by_heads(p, key, h->layout, key_heads, &h->key));
    TR_TRY(tr_by_heads(p, value, h->layout, key_heads, &h->value));
    const int64_t *q = h->query.shape;
    const int64_t *k = h->key.shape;
    const int64_t *v = h->value.shape;
    if (k[TR_HEAD_BATCH] != q[TR_HEAD_BATCH] || v[TR_HEAD_BATCH] != q[TR_HEAD_BATCH] ||
        k[TR_HEAD_LAST] != q[TR_HEAD_LAST] || v[TR_HEAD_ROW] != k[TR_HEAD_ROW])
        return tr_refuse(p,
                         "as [B, N, S, D], query, key and value are %s, %s and %s; all must share "
                         "B, the first two D and the last two S",
                         tr_shape_text(&h->query).text, tr_shape_text(&h->key).text,
                         tr_shape_text(&h->value).text);
    if (q[TR_HEAD_LAST] == 0 && v[TR_HEAD_LAST] != 0)
        return tr_refuse(p, "query has heads of width 0; allowed: 1 to %d", TR_ATTENTION_MAX_WIDTH);
    return TR_OK;
}

static tr_status fit_to_scores(tr_plan *p, const tr_view *given, const tr_heads *h, tr_view *fitted)
{
    tr_view scores = h->query;
    scores.shape[TR_HEAD_LAST] = h->key.shape[TR_HEAD_ROW];
    *fitted = *given;
    for (int back = 1; back <= 2 && back <= given->rank; back++) {
        int64_t *extent = &fitted->shape[given->rank - back];
        *extent = tr_min64(*extent, scores.shape[TR_HEAD_RANK - back]);
    }
    if (!tr_expands_to(fitted, &scores))
        return tr_refuse(p, "%s has shape %s, which does not cover scores of shape %s",
                         tr_name(p, given), tr_shape_text(given).text, tr_shape_text(&scores).text);
    tr_view expanded = tr_expand(fitted, &scores);
    *fitted = tr_split_axis(&expanded, TR_HEAD, h->key.shape[TR_HEAD]);
    return TR_OK;
}

tr_status tr_group_heads(tr_plan *p, const tr_heads *h, const tr_view *bias, const tr_view *mask,
                         tr_scoring *s)
{
    const int64_t key_heads = h->key.shape[TR_HEAD];
    const int64_t group = h->query.shape[TR_HEAD] / key_heads;
    s->query = tr_split_axis(&h->query, TR_HEAD, key_heads);
    s->key = tr_insert_axis(&h->key, TR_ATTENTION_GROUP_AXIS, group);
    s->value = tr_insert_axis(&h->value, TR_ATTENTION_GROUP_AXIS, group);
    if (bias)
        TR_TRY(fit_to_scores(p, bias, h, &s->bias));
    if (!mask)
        return TR_OK;
    tr_view wide = mask->rank == 3 ? tr_insert_axis(mask, TR_HEAD, 1) : *mask;
    wide.dtype = TR_BOOL;
    return fit_to_scores(p, &wide, h, &s->mask);
}

static int64_t clamp(int64_t x, int64_t least, int64_t most)
{
    return tr_min64(tr_max64(x, least), most);
}

tr_band tr_band_of(int64_t queries, int64_t keys, int64_t sparse_mode, int64_t pre_tokens,
                   int64_t next_tokens)
{
    const int64_t diagonal = sparse_mode == TR_SPARSE_CAUSAL_FROM_TOP ? 0 : keys - queries;
    tr_band band = {.least = -queries, .most = diagonal};
    if (sparse_mode == TR_SPARSE_BAND) {
        band.least = diagonal - clamp(pre_tokens, -queries, keys);
        band.most = diagonal + clamp(next_tokens, -keys, queries);
    }
    band.is_set = band.least > 1 - queries || band.most < keys - 1;
    return band;
}

tr_view tr_attention_result_shape(const tr_view *query, const tr_heads *h)
{
    tr_view shape = *query;
    shape.shape[shape.rank - 1] = tr_capped_mul(
        joins_heads(h->layout) ? h->query.shape[TR_HEAD] : 1, h->value.shape[TR_HEAD_LAST]);
    return shape;
}

tr_status tr_declare_attention_result(tr_plan *p, const tr_view *query, const tr_heads *h,
                                      tr_view *out, tr_view *result)
{
    tr_view shape = tr_attention_result_shape(query, h);
    TR_TRY(tr_output(p, out, &shape, TR_OUT_CASTS));
    return tr_by_heads(p, out, h->layout, h->query.shape[TR_HEAD], result);
}
