// The gradient of attention as five products, around one kernel that works on the scores. The
// scores of a few heads exist at a time.
#include "plan/steps/attention_grad.h"
#include "backend/cuda/nest.h"
#include "backend/cuda/steps/attention.h"
#include "backend/cuda/steps/steps.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"

enum { USUAL_SCORES = 1 << 26 };
enum { GROUP = TR_ATTENTION_GROUP_AXIS, ROW, LAST };
enum {
    DQUERY = TR_ATTENTION_GRAD_DQUERY,
    DKEY = TR_ATTENTION_GRAD_DKEY,
    DVALUE = TR_ATTENTION_GRAD_DVALUE,
    DBIAS = TR_ATTENTION_GRAD_DBIAS,
    DOUT = TR_ATTENTION_GRAD_DOUT,
    FORWARD = TR_ATTENTION_GRAD_FORWARD,
    QUERY = FORWARD + TR_ATTENTION_QUERY,
    KEY = FORWARD + TR_ATTENTION_KEY,
    VALUE = FORWARD + TR_ATTENTION_VALUE,
};

// With the rows of all the group's heads in one matrix. They must continue each other.
static tr_cuda_tensor joined(const tr_cuda_tensor *t)
{
    tr_view view = t->view;
    if (view.shape[ROW] == 1)
        view.stride[ROW] = view.stride[GROUP];
    view.shape[ROW] *= view.shape[GROUP];
    view.shape[GROUP] = 1;
    return tr_cuda_seen_as(t, view);
}

static tr_cuda_tensor turned(tr_cuda_tensor t)
{
    return tr_cuda_seen_as(&t, tr_swap_axes(&t.view, ROW, LAST));
}

static tr_status multiply(tr_cuda_call *call, tr_cuda_tensor out, tr_cuda_tensor a,
                          tr_cuda_tensor b)
{
    return tr_cuda_product(call, &out, &a, &b, TR_F32);
}

static tr_status add_up(tr_cuda_call *call, const tr_cuda_tensor *out, const tr_cuda_tensor *in,
                        int axis)
{
    tr_reduce_params sum = {.reduction = TR_REDUCE_SUM, .axes = 1U << axis, .dtype = TR_F32};
    return tr_cuda_nested(call, tr_cuda_step_reduce, &sum,
                          (tr_cuda_tensor[]){*out, tr_cuda_absent, *in, tr_cuda_absent,
                                             tr_cuda_absent, tr_cuda_absent});
}

static tr_status find_means(tr_cuda_call *call, const tr_cuda_tensor t[], const float **means)
{
    tr_cuda_tensor terms;
    tr_cuda_tensor sums;
    tr_view rows = tr_line_heads(&t[DOUT].view, 1U << LAST);
    TR_TRY(tr_cuda_scratch(call, &terms, &t[DOUT].view, TR_F32, 0));
    TR_TRY(tr_cuda_scratch(call, &sums, &rows, TR_F32, 0));
    TR_TRY(tr_cuda_nested(call, tr_cuda_step_map, &(tr_map_params){TR_FN_mul, TR_F32},
                          (tr_cuda_tensor[]){terms, t[DOUT], t[FORWARD + TR_ATTENTION_OUT]}));
    *means = (const float *)sums.storage;
    return add_up(call, &sums, &terms, LAST);
}

static tr_status join_rows(tr_cuda_call *call, tr_cuda_tensor t[])
{
    static const int with_rows[] = {DQUERY, DOUT, QUERY};
    for (size_t i = 0; i < TR_COUNT_OF(with_rows); i++) {
        tr_cuda_tensor *each = &t[with_rows[i]];
        if (each->view.shape[GROUP] > 1 && !tr_is_dense(&each->view))
            TR_TRY((with_rows[i] == DQUERY ? tr_cuda_detour
                                           : tr_cuda_stage)(call, each, each->view.dtype, ~0U));
        *each = joined(each);
    }
    t[KEY].view.shape[GROUP] = t[VALUE].view.shape[GROUP] = 1;
    return TR_OK;
}

static tr_status differentiate(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    tr_cuda_attention_grad_args a = {.dbias = NULL};
    TR_TRY(tr_cuda_describe_attention(call, &a.forward, params, &t[FORWARD]));
    a.keys = tr_cuda_loop_of(a.forward.keys);
    a.queries = tr_cuda_loop_of(a.forward.queries);
    tr_view shape = t[QUERY].view;
    shape.shape[LAST] = a.forward.keys;
    tr_cuda_tensor weights;
    tr_cuda_tensor dscores;
    tr_cuda_tensor dbias = tr_cuda_absent;
    TR_TRY(tr_cuda_scratch(call, &weights, &shape, TR_F32, 0));
    TR_TRY(tr_cuda_scratch(call, &dscores, &shape, TR_F32, 0));
    if (tr_cuda_has(&t[DBIAS]))
        TR_TRY(tr_cuda_scratch(call, &dbias, &shape, TR_F32, 0));
    a.weights = (float *)weights.storage;
    a.dscores = (float *)dscores.storage;
    a.dbias = (float *)dbias.storage;
    TR_TRY(find_means(call, t, &a.means));

    TR_TRY(join_rows(call, t));
    TR_TRY(multiply(call, joined(&weights), t[QUERY], turned(t[KEY])));
    TR_TRY(multiply(call, joined(&dscores), t[DOUT], turned(t[VALUE])));
    TR_TRY(TR_CUDA_LAUNCH(call, tr_cuda_launch_attention_grad,
                          tr_ceil_div(tr_count(&shape), TR_CUDA_THREADS), &a));
    TR_TRY(multiply(call, t[DQUERY], joined(&dscores), t[KEY]));
    TR_TRY(multiply(call, t[DKEY], turned(joined(&dscores)), t[QUERY]));
    TR_TRY(multiply(call, t[DVALUE], turned(joined(&weights)), t[DOUT]));
    if (!a.dbias)
        return TR_OK;
    return t[DBIAS].view.shape[ROW] == 1 ? add_up(call, &t[DBIAS], &dbias, ROW)
                                         : tr_cuda_assign(call, &t[DBIAS], &dbias);
}

// Takes slices along B, or else along H under each entry of B.
static tr_status queue_slices(tr_cuda_call *call, tr_attention_params attention,
                              const tr_cuda_tensor t[], int axis, int64_t head_scores)
{
    const int64_t *shape = t[QUERY].view.shape;
    int64_t scores = axis == 0 ? tr_capped_mul(head_scores, shape[1]) : head_scores;
    int64_t most = tr_max64(USUAL_SCORES / scores, 1);
    for (int64_t first = 0; first < shape[axis]; first += most) {
        tr_cuda_tensor part[TR_ATTENTION_GRAD_VIEWS];
        for (int i = 0; i < TR_ATTENTION_GRAD_VIEWS; i++) {
            part[i] = t[i];
            if (tr_cuda_has(&t[i]) && i != FORWARD + TR_ATTENTION_KEPT)
                part[i].view =
                    tr_slice(&t[i].view, axis, first, tr_min64(most, shape[axis] - first), 1);
        }
        if (axis == 0 && scores > USUAL_SCORES)
            TR_TRY(queue_slices(call, attention, part, 1, head_scores));
        else
            TR_TRY(tr_cuda_nested(call, differentiate, &attention, part));
        attention.first_bit += most * scores;
    }
    return TR_OK;
}

tr_status tr_cuda_step_attention_grad(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const int64_t *shape = t[QUERY].view.shape;
    int64_t head_scores = tr_capped_mul(shape[GROUP] * shape[ROW], t[KEY].view.shape[ROW]);
    TR_TRY(tr_cuda_check_points(call, head_scores));
    return queue_slices(call, *(const tr_attention_params *)params, t, 0, head_scores);
}
