// The pad step, as a copy or a fill for each patch.
#include "plan/steps/pad.h"
#include "backend/cuda/steps/steps.h"

typedef struct {
    tr_cuda_call *call;
    const tr_pad_params *pad;
    const tr_cuda_tensor *out, *in;
} padding;

static tr_status queue_patch(const void *context, const tr_patch *patch)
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
