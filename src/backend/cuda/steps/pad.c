// The pad step, as a copy or a fill for each patch, and its gradient, as a sum for each.
#include "plan/steps/pad.h"
#include "backend/cuda/steps/steps.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"

typedef struct {
    tr_cuda_call *call;
    const tr_pad_params *pad;
    const tr_cuda_tensor *out, *in;
} padding;

static tr_status queue_patch(void *context, const tr_patch *patch)
{
    const padding *x = context;
    const tr_cuda_tensor to = tr_cuda_seen_as(x->out, tr_patch_target(&x->out->view, patch));
    if (patch->is_border && x->pad->mode == TR_PAD_CONSTANT)
        return tr_cuda_fill(x->call, &to, x->pad->constant);
    const tr_cuda_tensor from = tr_cuda_seen_as(x->in, tr_patch_source(&x->in->view, patch));
    return tr_cuda_move(x->call, &to, &from);
}

tr_status tr_cuda_step_pad(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    return tr_visit_patches(params, &t[1].view, (int64_t[TR_MAX_RANK]){0}, t[0].view.shape,
                            queue_patch, &(padding){call, params, &t[0], &t[1]});
}

// Adds t[1] to t[0], whose extent is 1 on the axes in the bit set `params`.
static tr_status add_terms(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const tr_dtype compute = t[0].view.dtype;
    const tr_reduce_params sum = {
        .reduction = TR_REDUCE_SUM, .axes = *(const unsigned *)params, .dtype = compute};
    tr_cuda_tensor terms = t[1];
    if (sum.axes) {
        TR_TRY(tr_cuda_scratch(call, &terms, &t[0].view, compute, 0));
        TR_TRY(tr_cuda_nested(call, tr_cuda_step_reduce, &sum,
                              (tr_cuda_tensor[]){terms, tr_cuda_absent, t[1], tr_cuda_absent,
                                                 tr_cuda_absent, tr_cuda_absent}));
    }
    return tr_cuda_nested(call, tr_cuda_step_map, &(tr_map_params){TR_FN_add, compute},
                          (tr_cuda_tensor[]){t[0], t[0], terms});
}

static tr_status add_patch(void *context, const tr_patch *patch)
{
    const padding *x = context;
    tr_cuda_tensor t[] = {tr_cuda_seen_as(x->out, tr_patch_source(&x->out->view, patch)),
                          tr_cuda_seen_as(x->in, tr_patch_target(&x->in->view, patch))};
    unsigned repeated = 0;
    for (int axis = 0; axis < t[0].view.rank; axis++) {
        if (t[0].view.shape[axis] > 1 && patch->along[axis].step == 0) {
            repeated |= 1U << axis;
            t[0].view.shape[axis] = 1;
        }
    }
    return tr_cuda_nested(x->call, add_terms, &repeated, t);
}

tr_status tr_cuda_step_pad_grad(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    if (tr_dtype_in(t[0].view.dtype, TR_HALVES))
        TR_TRY(tr_cuda_detour(call, &t[0], TR_F32, 0));
    TR_TRY(tr_cuda_fill(call, &t[0], &(double){0}));
    return tr_visit_patches(params, &t[0].view, (int64_t[TR_MAX_RANK]){0}, t[1].view.shape,
                            add_patch, &(padding){call, params, &t[0], &t[1]});
}
