#include "ops/flash.h"

#include "ops/gradient.h"
#include "ops/heads.h"
#include "ops/random.h"
#include "plan/steps/attention_grad.h"

#include <inttypes.h>

enum { STATISTIC_COPIES = 8, PSE_ADDS_BEFORE_SCALING = 1 };

// A checked call.
typedef struct {
    const tr_flash_call *call;
    tr_heads all;
    int64_t sequences; // under TND; otherwise one step serves the whole batch
    bool drops;
    tr_view kept;
} flash;

// The queries and keys of one step.
typedef struct {
    int64_t query, queries, key, keys;
} part;

static part part_of(const flash *f, int64_t index)
{
    if (f->all.layout != TR_LAYOUT_TND)
        return (part){0, f->all.query.shape[TR_HEAD_ROW], 0, f->all.key.shape[TR_HEAD_ROW]};
    const int64_t *query_end = &f->call->query_ends.value[index];
    const int64_t *key_end = &f->call->key_ends.value[index];
    int64_t query = index ? query_end[-1] : 0;
    int64_t key = index ? key_end[-1] : 0;
    return (part){query, *query_end - query, key, *key_end - key};
}

// Fits in 64 bits, once check_call has passed.
static int64_t count_scores(const flash *f, part x)
{
    const int64_t *shape = f->all.query.shape;
    return shape[TR_HEAD_BATCH] * shape[TR_HEAD] * x.queries * x.keys;
}

static tr_status count_key_heads(tr_plan *p, const tr_flash_call *call, tr_head_layout layout,
                                 int64_t *key_heads)
{
    tr_view query;
    TR_TRY(tr_by_heads(p, call->query, layout, call->heads, &query));
    TR_TRY(tr_check_rank(p, call->key, call->query->rank, call->query->rank));
    const int64_t width = query.shape[TR_HEAD_LAST];
    if (width == 0 || call->value->rank == 0 || call->value->shape[call->value->rank - 1] == 0)
        return tr_refuse(p, "query and value have shapes %s and %s; a head's width must be 1 to %d",
                         tr_shape_text(call->query).text, tr_shape_text(call->value).text,
                         TR_ATTENTION_MAX_WIDTH);
    *key_heads = layout == TR_LAYOUT_BNSD || layout == TR_LAYOUT_TND ? call->key->shape[1]
                 : layout == TR_LAYOUT_BSND                          ? call->key->shape[2]
                                                                     : call->key->shape[2] / width;
    if (*key_heads == 0 || call->heads % *key_heads != 0)
        return tr_refuse(p, "headNum, %" PRId64 ", is no multiple of key's %" PRId64 " heads",
                         call->heads, *key_heads);
    return TR_OK;
}

static tr_status check_ends(tr_plan *p, const char *name, tr_ints ends, const tr_view *rows)
{
    bool rises = ends.count > 0 && ends.value[ends.count - 1] == rows->shape[TR_HEAD_ROW];
    for (int64_t i = 0; rises && i < ends.count; i++)
        rises = ends.value[i] >= (i ? ends.value[i - 1] : 0);
    if (rises)
        return TR_OK;
    return tr_refuse(p,
                     "%s must list where each sequence ends, in order, up to %s's %" PRId64 " rows",
                     name, tr_name(p, rows), rows->shape[TR_HEAD_ROW]);
}

static tr_status check_sequences(tr_plan *p, flash *f)
{
    const tr_flash_call *call = f->call;
    f->sequences = 1;
    if (call->query_start.count || call->key_start.count)
        return tr_refuse(p, "qStartIdx and kvStartIdx are not implemented; they must be empty");
    if (f->all.layout != TR_LAYOUT_TND)
        return call->query_ends.count || call->key_ends.count
                   ? tr_refuse(p, "actualSeqQLen and actualSeqKvLen need the inputLayout TND")
                   : TR_OK;
    TR_TRY(check_ends(p, "actualSeqQLen", call->query_ends, &f->all.query));
    TR_TRY(check_ends(p, "actualSeqKvLen", call->key_ends, &f->all.key));
    f->sequences = call->query_ends.count;
    if (call->key_ends.count != f->sequences)
        return tr_refuse(p,
                         "actualSeqQLen and actualSeqKvLen list %" PRId64 " and %" PRId64
                         " sequences; they must list as many",
                         f->sequences, call->key_ends.count);
    return call->pse ? tr_refuse(p, "pse is not implemented for the inputLayout TND") : TR_OK;
}

static tr_status prepare_dropout(tr_plan *p, flash *f)
{
    const tr_flash_call *call = f->call;
    if (!(call->keep_prob > 0 && call->keep_prob <= 1))
        return tr_refuse(p, "keepProb is %g; allowed: above 0, up to 1", call->keep_prob);
    f->drops = call->keep_prob < 1;
    if (!f->drops)
        return TR_OK;
    int64_t bits = 0;
    for (int64_t i = 0; i < f->sequences; i++)
        bits += count_scores(f, part_of(f, i));
    const int64_t bytes = tr_ceil_div(bits, 8);
    if (!call->drop_mask && call->has_seed) {
        f->kept = (tr_view){.shape = {bytes}, .rank = 1, .dtype = TR_U8};
        TR_TRY(tr_temporary(p, &f->kept));
        return tr_toss_coins(p, &f->kept, TR_SEEDED(call->seed, call->offset), TR_COIN_BITS,
                             call->keep_prob);
    }
    if (!call->drop_mask)
        return tr_refuse(p, "keepProb is %g, so dropMask is needed", call->keep_prob);
    f->kept = *call->drop_mask;
    if (f->kept.rank != 1 || f->kept.shape[0] < bytes)
        return tr_refuse(p,
                         "dropMask has shape %s; it must be a vector of %" PRId64 " bytes or more",
                         tr_shape_text(&f->kept).text, bytes);
    return TR_OK;
}

static tr_view scores_of(const flash *f)
{
    tr_view scores = f->all.query;
    scores.shape[TR_HEAD_LAST] = f->all.key.shape[TR_HEAD_ROW];
    return scores;
}

static tr_status check_call(tr_plan *p, const tr_flash_call *call, flash *f)
{
    f->call = call;
    int64_t key_heads = 1;
    TR_TRY(tr_parse_layout(p, call->layout, TR_LAYOUT_TND, &f->all.layout));
    TR_TRY(count_key_heads(p, call, f->all.layout, &key_heads));
    TR_TRY(tr_split_heads(p, call->query, call->heads, call->key, call->value, key_heads, &f->all));
    const tr_view scores = scores_of(f);
    int64_t count;
    if (!tr_checked_count(&scores, &count))
        return tr_refuse(p, "the scores, of shape %s, are too many to count",
                         tr_shape_text(&scores).text);
    TR_TRY(check_sequences(p, f));
    if (call->pse)
        TR_TRY(tr_check_expands(p, call->pse, &scores));
    return prepare_dropout(p, f);
}

// A step's inputs and parameters. `view` points into `s`, and has no outputs yet.
typedef struct {
    part x;
    tr_scoring s;
    tr_attention_params attention;
    const tr_view *view[TR_ATTENTION_VIEWS];
} step_inputs;

// For each sequence in turn, on a `step` that starts zeroed.
static tr_status next_step(tr_plan *p, const flash *f, int64_t index, step_inputs *step)
{
    const tr_flash_call *call = f->call;
    const int64_t first_bit = step->attention.first_bit + count_scores(f, step->x);
    const part x = step->x = part_of(f, index);
    const tr_heads h = {f->all.layout, tr_slice(&f->all.query, TR_HEAD_ROW, x.query, x.queries, 1),
                        tr_slice(&f->all.key, TR_HEAD_ROW, x.key, x.keys, 1),
                        tr_slice(&f->all.value, TR_HEAD_ROW, x.key, x.keys, 1)};
    const bool is_band = tr_is_band(call->sparse_mode);
    const tr_view *mask = is_band ? NULL : call->mask;
    TR_TRY(tr_group_heads(p, &h, call->pse, mask, &step->s));
    bool scales_pse = call->pse && call->pse_type == PSE_ADDS_BEFORE_SCALING;
    step->attention = (tr_attention_params){.scale = (float)call->scale,
                                            .bias_scale = scales_pse ? (float)call->scale : 1,
                                            .kept_scale = (float)(1 / call->keep_prob),
                                            .first_bit = first_bit};
    if (is_band && call->mask)
        step->attention.band =
            tr_band_of(x.queries, x.keys, call->sparse_mode, call->pre_tokens, call->next_tokens);
    step->view[TR_ATTENTION_QUERY] = &step->s.query;
    step->view[TR_ATTENTION_KEY] = &step->s.key;
    step->view[TR_ATTENTION_VALUE] = &step->s.value;
    step->view[TR_ATTENTION_BIAS] = call->pse ? &step->s.bias : NULL;
    step->view[TR_ATTENTION_MASK] = mask ? &step->s.mask : NULL;
    step->view[TR_ATTENTION_KEPT] = f->drops ? &f->kept : NULL;
    return TR_OK;
}

// Some rows of [B, N, S, ...], as [B, H, G, ...].
static tr_view grouped_rows(const flash *f, const tr_view *view, int64_t first, int64_t rows)
{
    tr_view some = tr_slice(view, TR_HEAD_ROW, first, rows, 1);
    return tr_split_axis(&some, TR_HEAD, f->all.key.shape[TR_HEAD]);
}

// Points a step at its rows of the result and of the statistics, which `rows` then holds.
static void add_results(const flash *f, const tr_view all[], step_inputs *step, tr_view rows[])
{
    for (int i = 0; i < TR_ATTENTION_QUERY; i++) {
        rows[i] = grouped_rows(f, &all[i], step->x.query, step->x.queries);
        step->view[i] = &rows[i];
    }
}

static tr_view statistic_shape(const flash *f)
{
    tr_view shape = f->all.layout == TR_LAYOUT_TND ? *f->call->query : f->all.query;
    shape.shape[shape.rank - 1] = STATISTIC_COPIES;
    shape.dtype = TR_F32;
    return shape;
}

static tr_status statistic_by_heads(tr_plan *p, const flash *f, const tr_view *statistic,
                                    tr_view *result)
{
    return tr_by_heads(p, statistic,
                       f->all.layout == TR_LAYOUT_TND ? TR_LAYOUT_TND : TR_LAYOUT_BNSD,
                       f->call->heads, result);
}

tr_status tr_plan_flash(tr_plan *p, const tr_flash_call *call, tr_view *top, tr_view *total,
                        tr_view *unused, tr_view *out)
{
    flash f;
    TR_TRY(check_call(p, call, &f));
    const tr_view statistic = statistic_shape(&f);
    tr_view result[TR_ATTENTION_QUERY];
    TR_TRY(tr_output(p, top, &statistic, TR_OUT_EXACT));
    TR_TRY(tr_output(p, total, &statistic, TR_OUT_EXACT));
    TR_TRY(tr_declare_empty(p, unused));
    TR_TRY(tr_declare_attention_result(p, call->query, &f.all, out, &result[TR_ATTENTION_OUT]));
    TR_TRY(statistic_by_heads(p, &f, top, &result[TR_ATTENTION_TOP]));
    TR_TRY(statistic_by_heads(p, &f, total, &result[TR_ATTENTION_TOTAL]));
    step_inputs step = {0};
    for (int64_t i = 0; i < f.sequences; i++) {
        tr_view rows[TR_ATTENTION_QUERY];
        TR_TRY(next_step(p, &f, i, &step));
        add_results(&f, result, &step, rows);
        TR_TRY(tr_attention(p, step.view, &step.attention));
    }
    return TR_OK;
}

// What the forward pass gave, and the gradient of its result, as [B, N, S, ...].
static tr_status take_results(tr_plan *p, const flash *f, const tr_flash_gradients *of,
                              tr_view result[], tr_view *dout)
{
    const tr_view shape = tr_attention_result_shape(f->call->query, &f->all);
    const tr_view statistic = statistic_shape(f);
    TR_TRY(tr_check_shape(p, of->dout, &shape));
    TR_TRY(tr_check_shape(p, of->out, &shape));
    TR_TRY(tr_check_shape(p, of->top, &statistic));
    TR_TRY(tr_check_shape(p, of->total, &statistic));
    TR_TRY(tr_by_heads(p, of->dout, f->all.layout, f->call->heads, dout));
    TR_TRY(tr_by_heads(p, of->out, f->all.layout, f->call->heads, &result[TR_ATTENTION_OUT]));
    TR_TRY(statistic_by_heads(p, f, of->top, &result[TR_ATTENTION_TOP]));
    return statistic_by_heads(p, f, of->total, &result[TR_ATTENTION_TOTAL]);
}

static tr_status declare_gradient(tr_plan *p, const flash *f, const tr_view *input,
                                  const tr_view *by_heads, tr_view *gradient, tr_view *result)
{
    TR_TRY(tr_output(p, gradient, input, TR_OUT_CASTS));
    return tr_by_heads(p, gradient, f->all.layout, by_heads->shape[TR_HEAD], result);
}

// Where the step leaves the gradient of pse, as [B, N, S or 1, T]: in dpse itself, unless it has
// more sums to make.
static tr_status place_dbias(tr_plan *p, const flash *f, tr_view *dpse, tr_view *dbias)
{
    TR_TRY(tr_output(p, dpse, f->call->pse, TR_OUT_CASTS));
    *dbias = scores_of(f);
    if (dpse->rank < 2 || dpse->shape[dpse->rank - 2] == 1)
        dbias->shape[TR_HEAD_ROW] = 1;
    if (tr_count(dbias) == tr_count(dpse)) {
        *dbias = tr_expand(dpse, dbias);
        return TR_OK;
    }
    dbias->dtype = TR_F32;
    return tr_temporary(p, dbias);
}

// `all` has the step's own operands as [B, N, ...]; dbias counts only if `has_dbias`.
static tr_status add_gradient_step(tr_plan *p, const flash *f, const step_inputs *step,
                                   const tr_view all[], bool has_dbias)
{
    const part x = step->x;
    tr_view rows[TR_ATTENTION_GRAD_FORWARD];
    const tr_view *view[TR_ATTENTION_GRAD_VIEWS] = {NULL};
    for (int i = 0; i < TR_ATTENTION_GRAD_FORWARD; i++) {
        if (i == TR_ATTENTION_GRAD_DKEY || i == TR_ATTENTION_GRAD_DVALUE)
            rows[i] = grouped_rows(f, &all[i], x.key, x.keys);
        else if (i != TR_ATTENTION_GRAD_DBIAS)
            rows[i] = grouped_rows(f, &all[i], x.query, x.queries);
        else if (has_dbias)
            rows[i] = grouped_rows(f, &all[i], 0, all[i].shape[TR_HEAD_ROW]);
        else
            continue;
        view[i] = &rows[i];
    }
    for (int i = 0; i < TR_ATTENTION_VIEWS; i++)
        view[TR_ATTENTION_GRAD_FORWARD + i] = step->view[i];
    return tr_attention_grad(p, view, &step->attention);
}

tr_status tr_plan_flash_grad(tr_plan *p, const tr_flash_call *call, const tr_flash_gradients *of)
{
    flash f;
    TR_TRY(check_call(p, call, &f));
    tr_view result[TR_ATTENTION_QUERY];
    tr_view own[TR_ATTENTION_GRAD_FORWARD];
    tr_view *dbias = &own[TR_ATTENTION_GRAD_DBIAS];
    TR_TRY(take_results(p, &f, of, result, &own[TR_ATTENTION_GRAD_DOUT]));
    TR_TRY(declare_gradient(p, &f, call->query, &f.all.query, of->dquery,
                            &own[TR_ATTENTION_GRAD_DQUERY]));
    TR_TRY(declare_gradient(p, &f, call->key, &f.all.key, of->dkey, &own[TR_ATTENTION_GRAD_DKEY]));
    TR_TRY(declare_gradient(p, &f, call->value, &f.all.value, of->dvalue,
                            &own[TR_ATTENTION_GRAD_DVALUE]));
    const bool has_dbias = call->pse && of->dpse;
    TR_TRY(has_dbias ? place_dbias(p, &f, of->dpse, dbias) : tr_declare_empty(p, of->dpse));
    TR_TRY(tr_declare_empty(p, of->unused));
    step_inputs step = {0};
    for (int64_t i = 0; i < f.sequences; i++) {
        tr_view rows[TR_ATTENTION_QUERY];
        TR_TRY(next_step(p, &f, i, &step));
        add_results(&f, result, &step, rows);
        TR_TRY(add_gradient_step(p, &f, &step, own, has_dbias));
    }
    return has_dbias && dbias->slot != of->dpse->slot ? tr_sum_to_shape(p, of->dpse, dbias) : TR_OK;
}
