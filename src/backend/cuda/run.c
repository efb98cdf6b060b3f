// From a job to its kernels, or else to the host.
#include "acl/acl_base.h"
#include "backend/cuda/round_trip.h"
#include "backend/cuda/steps/steps.h"
#include "plan/kinds.h"

#define ROW(KIND, kind, ...) [TR_STEP_##KIND] = tr_cuda_step_##kind,
static tr_cuda_step *const steps[TR_STEP_KIND_COUNT] = {TR_CUDA_KINDS(ROW)};

// A kernel that touched another card's memory would spoil the context for good.
static tr_status check_card(const tr_queue *queue, const tr_job *job, const tr_plan *p)
{
    for (int i = 0; i < job->step->operands; i++) {
        const tr_slot *slot = job->data[i] ? p->slot[job->step->operand[i].slot] : NULL;
        if (!slot || slot->kind != TR_SLOT_ARGUMENT || slot->span.first == slot->span.end)
            continue;
        struct cudaPointerAttributes place;
        TR_CUDA_TRY(p->name, cudaPointerGetAttributes, &place,
                    tr_cuda_storage_of(job, i) + slot->span.first);
        if (place.type == cudaMemoryTypeDevice && place.device != queue->card->device)
            return tr_refuse(p, "%s is on device %d, but the stream is on device %d", slot->name,
                             place.device, queue->card->device);
    }
    return TR_OK;
}

static tr_status upload(tr_cuda_call *call, tr_cuda_tensor *t, tr_span span)
{
    char *block;
    TR_TRY(tr_cuda_take(call, span.end - span.first, &block));
    tr_transfer bytes = {block, t->storage + span.first, (size_t)(span.end - span.first),
                         .rows = 1};
    t->storage = (char *)((uintptr_t)block - span.first);
    return bytes.width ? tr_cuda_transfer(call->queue, &bytes) : TR_OK;
}

static tr_status bind_operand(tr_cuda_call *call, const tr_job *job, const tr_plan *p, int i,
                              tr_cuda_tensor *t)
{
    const tr_step *step = job->step;
    *t = (tr_cuda_tensor){.view = step->operand[i], .storage = tr_cuda_storage_of(job, i)};
    if (!t->storage)
        return TR_OK;
    const tr_slot *slot = p->slot[t->view.slot];
    if (slot->kind != TR_SLOT_CONSTANT)
        return (uintptr_t)t->storage % tr_dtype_size(t->view.dtype) == 0
                   ? TR_OK
                   : tr_cuda_decline(call, "a tensor is not aligned to the size of its elements");
    tr_view distinct = tr_cuda_distinct(&t->view, 0);
    t->is_on_host =
        (step->kind == TR_STEP_MAP || step->kind == TR_STEP_CHAIN) && tr_count(&distinct) == 1;
    return t->is_on_host ? TR_OK : upload(call, t, slot->span);
}

static tr_status queue_kernels(tr_cuda_call *call, const tr_job *job, const tr_plan *p)
{
    const char *obstacle = tr_cuda_obstacle(job->step);
    if (obstacle)
        return tr_cuda_decline(call, obstacle);
    tr_cuda_tensor t[TR_MAX_OPERANDS];
    for (int i = 0; i < job->step->operands; i++)
        TR_TRY(bind_operand(call, job, p, i, &t[i]));
    for (int i = job->step->operands; i < TR_CUDA_OPERANDS; i++)
        t[i] = tr_cuda_absent;
    return steps[job->step->kind](call, job->step->params, t);
}

tr_status tr_cuda_run(tr_queue *queue, tr_job *job, const tr_plan *p)
{
    TR_TRY(tr_cuda_select(queue->card->device));
    if (tr_cuda_uses_several())
        TR_TRY(check_card(queue, job, p));
    tr_cuda_call call;
    tr_cuda_begin(&call, queue, p->name);
    tr_status status = tr_cuda_end(&call, queue_kernels(&call, job, p));
    return status == TR_CUDA_DECLINED ? tr_cuda_round_trip(queue, job, p, call.obstacle) : status;
}
