// The route step, as a scatter over zeros.
#include "plan/steps/route.h"
#include "backend/cuda/steps/steps.h"
#include "plan/steps/scatter.h"

tr_status tr_cuda_step_route(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    (void)params;
    tr_cuda_tensor *out = &t[TR_ROUTE_OUT];
    const tr_dtype compute = tr_compute_dtype(out->view.dtype);
    const int axis = out->view.rank - 1;
    if (out->view.dtype != compute)
        TR_TRY(tr_cuda_detour(call, out, compute, 1U << axis));
    if (t[TR_ROUTE_VALUES].view.dtype != compute)
        TR_TRY(tr_cuda_stage(call, &t[TR_ROUTE_VALUES], compute, 1U << axis));
    TR_TRY(tr_cuda_fill(call, out, &(double){0}));
    const tr_scatter_params scatter = {out->view.stride[axis], out->view.shape[axis], axis,
                                       TR_SCATTER_ADD};
    out->view.shape[axis] = t[TR_ROUTE_INDEX].view.shape[axis];
    out->view.stride[axis] = 0;
    return tr_cuda_step_scatter(call, &scatter, t);
}
