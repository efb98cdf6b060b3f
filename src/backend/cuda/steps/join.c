// The join step, as a copy for each part.
#include "plan/steps/join.h"
#include "backend/cuda/steps/steps.h"

tr_status tr_cuda_step_join(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const int axis = ((const tr_join_params *)params)->axis;
    const tr_cuda_tensor *part = &t[1];
    for (int64_t first = 0; first < t[0].view.shape[axis]; first += part++->view.shape[axis]) {
        const tr_cuda_tensor place =
            tr_cuda_seen_as(&t[0], tr_slice(&t[0].view, axis, first, part->view.shape[axis], 1));
        TR_TRY(tr_cuda_move(call, &place, part));
    }
    return TR_OK;
}
