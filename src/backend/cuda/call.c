#include "backend/cuda/call.h"

#include "acl/acl_base.h"
#include "backend/cuda/steps/steps.h"

#include <string.h>

void tr_cuda_begin(tr_cuda_call *call, tr_queue *queue, const char *who)
{
    call->queue = queue;
    call->who = who;
    call->obstacle = "";
    call->loans = call->detours = 0;
}

tr_status tr_cuda_end(tr_cuda_call *call, tr_status status)
{
    // A stand-in may have one of its own.
    for (int i = call->detours - 1; i >= 0 && status == TR_OK; i--)
        status = tr_cuda_assign(call, &call->detour[i][0], &call->detour[i][1]);
    while (call->loans > 0)
        tr_cuda_give_back(call->queue, call->loan[--call->loans]);
    return status;
}

tr_status tr_cuda_nested(tr_cuda_call *call, tr_cuda_step *step, const void *params,
                         tr_cuda_tensor t[])
{
    tr_cuda_call part;
    tr_cuda_begin(&part, call->queue, call->who);
    tr_status status = tr_cuda_end(&part, step(&part, params, t));
    call->obstacle = part.obstacle;
    return status;
}

char *tr_cuda_address(const tr_cuda_tensor *t)
{
    return (char *)((uintptr_t)t->storage + t->view.offset * tr_dtype_size(t->view.dtype));
}

tr_view tr_cuda_distinct(const tr_view *view, unsigned kept)
{
    tr_view distinct = *view;
    for (int axis = 0; axis < view->rank; axis++)
        if (view->stride[axis] == 0 && view->shape[axis] > 1 && !(kept >> axis & 1))
            distinct.shape[axis] = 1;
    return distinct;
}

bool tr_cuda_is_aligned(const tr_cuda_tensor *t, unsigned skipped, int64_t bytes)
{
    int64_t bits = (int64_t)(uintptr_t)tr_cuda_address(t);
    for (int axis = 0; axis < t->view.rank; axis++)
        if (!(skipped >> axis & 1))
            bits |= tr_bytes_along(&t->view, axis);
    return (bits & (bytes - 1)) == 0;
}

void tr_cuda_set_alarm(const tr_cuda_call *call, tr_cuda_alarm *alarm)
{
    *alarm = (tr_cuda_alarm){call->queue->fault_claim, call->queue->fault, ""};
    memcpy(alarm->who, call->who, strnlen(call->who, sizeof alarm->who - 1));
}

tr_status tr_cuda_take(tr_cuda_call *call, int64_t bytes, void *pointer)
{
    if (call->loans == TR_CUDA_MOST_LOANS)
        return tr_fail(ACL_ERROR_RT_INTERNAL_ERROR, call->who, "a step needs over %d buffers",
                       TR_CUDA_MOST_LOANS);
    tr_spare *loan = &call->loan[call->loans];
    TR_TRY(tr_cuda_borrow(call->queue, (size_t)tr_max64(bytes, 1), loan));
    call->loans++;
    memcpy(pointer, &loan->data, sizeof loan->data);
    return TR_OK;
}

tr_status tr_cuda_scratch(tr_cuda_call *call, tr_cuda_tensor *t, const tr_view *shape,
                          tr_dtype dtype, unsigned inner)
{
    tr_view view = {.rank = shape->rank, .dtype = dtype};
    int64_t count = 1;
    for (unsigned is_outer = 0; is_outer <= 1; is_outer++) {
        for (int axis = view.rank - 1; axis >= 0; axis--) {
            if ((inner >> axis & 1) == is_outer)
                continue;
            view.shape[axis] = shape->shape[axis];
            view.stride[axis] = count;
            count = tr_capped_mul(count, view.shape[axis]);
        }
    }
    *t = (tr_cuda_tensor){.view = view};
    return tr_cuda_take(call, tr_capped_mul(count, tr_dtype_size(dtype)), &t->storage);
}

tr_status tr_cuda_stage(tr_cuda_call *call, tr_cuda_tensor *in, tr_dtype dtype, unsigned inner)
{
    tr_cuda_tensor distinct = tr_cuda_seen_as(in, tr_cuda_distinct(&in->view, inner));
    tr_cuda_tensor copy;
    TR_TRY(tr_cuda_scratch(call, &copy, &distinct.view, dtype, inner));
    TR_TRY(tr_cuda_assign(call, &copy, &distinct));
    *in = tr_cuda_seen_as(&copy, tr_expand(&copy.view, &in->view));
    return TR_OK;
}

tr_status tr_cuda_read_as(tr_cuda_call *call, tr_cuda_tensor *in, tr_dtype dtype, unsigned inner)
{
    tr_dtype own = in->view.dtype;
    bool is_held = tr_promote(own, dtype) == dtype &&
                   tr_dtype_in(own, TR_FLOATS) == tr_dtype_in(dtype, TR_FLOATS);
    return is_held ? TR_OK : tr_cuda_stage(call, in, dtype, inner);
}

tr_status tr_cuda_detour(tr_cuda_call *call, tr_cuda_tensor *out, tr_dtype dtype, unsigned inner)
{
    if (call->detours == TR_CUDA_MOST_DETOURS)
        return tr_fail(ACL_ERROR_RT_INTERNAL_ERROR, call->who, "a step needs over %d stand-ins",
                       TR_CUDA_MOST_DETOURS);
    tr_cuda_tensor *pair = call->detour[call->detours];
    pair[0] = *out;
    TR_TRY(tr_cuda_scratch(call, &pair[1], &out->view, dtype, inner));
    call->detours++;
    *out = pair[1];
    return TR_OK;
}
