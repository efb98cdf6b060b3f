#include "backend/cuda/round_trip.h"

#include "backend/cpu/cpu.h"
#include "backend/cuda/steps/steps.h"
#include "plan/kinds.h"
#include "plan/steps/map.h"

#include <stdatomic.h>
#include <stdlib.h>

// A whole slot travels, since a step may reach past its views of it, as a gather does.
typedef struct {
    const tr_slot *slot;
    char *storage, *host; // the slot's address on each side
    void *block;          // what to free
    bool is_written;
} mirror;

typedef struct {
    tr_cuda_call call;
    mirror mirror[TR_MAX_OPERANDS];
    int mirrors;
} trip;

char *tr_cuda_storage_of(const tr_job *job, int operand)
{
    const tr_view *view = &job->step->operand[operand];
    if (!job->data[operand])
        return NULL;
    int64_t bytes = view->offset * tr_dtype_size(view->dtype);
    return (char *)((uintptr_t)job->data[operand] - (view->dtype == TR_I4 ? bytes >> 1 : bytes));
}

static tr_status copy_bytes(trip *t, char *card, char *host, int64_t bytes, bool is_upload)
{
    tr_transfer copy = {is_upload ? card : host, is_upload ? host : card, (size_t)bytes, .rows = 1};
    return tr_cuda_transfer(t->call.queue, &copy);
}

static tr_status copy_on_host(const tr_cuda_tensor *to, const tr_cuda_tensor *from)
{
    const tr_map_params map = {TR_FN_copy, to->view.dtype};
    const tr_step step = {.kind = TR_STEP_MAP,
                          .outputs = 1,
                          .operands = 2,
                          .params = &map,
                          .operand = (tr_view[]){to->view, from->view}};
    return tr_cpu_run(
        &(tr_job){.step = &step, .data = {tr_cuda_address(to), tr_cuda_address(from)}});
}

// The same elements as bytes, which need no alignment. False if there is no axis to spare.
static bool see_as_bytes(tr_cuda_tensor *t)
{
    tr_view *view = &t->view;
    int64_t size = tr_dtype_size(view->dtype);
    if (view->rank == TR_MAX_RANK)
        return false;
    for (int axis = 0; axis < view->rank; axis++)
        view->stride[axis] *= view->shape[axis] > 1 ? size : 0;
    view->offset *= size;
    view->dtype = TR_U8;
    view->shape[view->rank] = size;
    view->stride[view->rank++] = 1;
    return true;
}

// Moves only the elements, because other work may own the gaps, and the gaps may be vast.
static tr_status copy_elements(trip *t, tr_cuda_tensor card, char *host, bool is_upload)
{
    tr_cuda_tensor sparse = {.view = card.view, .storage = host};
    tr_cuda_tensor packed;
    TR_TRY(tr_cuda_scratch(&t->call, &packed, &card.view, card.view.dtype, 0));
    int64_t bytes = tr_count(&card.view) * tr_dtype_size(card.view.dtype);
    tr_cuda_tensor dense = {.view = packed.view, .storage = malloc((size_t)bytes)};
    if (!dense.storage)
        return tr_fail(TR_NO_MEMORY, t->call.who, "no host memory for a round trip");
    tr_status status =
        is_upload ? copy_on_host(&dense, &sparse) : tr_cuda_move(&t->call, &packed, &card);
    if (status == TR_OK)
        status = copy_bytes(t, packed.storage, dense.storage, bytes, is_upload);
    if (status == TR_OK)
        status = is_upload ? tr_cuda_move(&t->call, &card, &packed) : copy_on_host(&sparse, &dense);
    free(dense.storage);
    return status;
}

static tr_status copy_slot(trip *t, const mirror *m, bool is_upload)
{
    tr_span span = m->slot->span;
    tr_cuda_tensor card = {.view = tr_cuda_distinct(&m->slot->view, 0), .storage = m->storage};
    int64_t size = tr_dtype_size(card.view.dtype);
    bool has_gaps = span.end - span.first > tr_capped_mul(tr_count(&card.view), size);
    if (has_gaps && card.view.dtype != TR_I4 &&
        ((uintptr_t)m->storage % size == 0 || see_as_bytes(&card)))
        return copy_elements(t, card, m->host, is_upload);
    return copy_bytes(t, m->storage + span.first, m->host + span.first, span.end - span.first,
                      is_upload);
}

static tr_status download(trip *t, const tr_slot *slot, char *storage, mirror **found)
{
    for (*found = t->mirror; *found < t->mirror + t->mirrors; ++*found)
        if ((*found)->slot == slot)
            return TR_OK;
    mirror *m = &t->mirror[t->mirrors++];
    *m = (mirror){.slot = slot, .storage = storage, .host = storage};
    if (slot->kind == TR_SLOT_CONSTANT || slot->span.first == slot->span.end)
        return TR_OK;
    m->block = malloc((size_t)(slot->span.end - slot->span.first));
    if (!m->block)
        return tr_fail(TR_NO_MEMORY, t->call.who, "no host memory for a copy of %s", slot->name);
    m->host = (char *)((uintptr_t)m->block - slot->span.first);
    return copy_slot(t, m, false);
}

static tr_status travel(trip *t, const tr_job *job, const tr_plan *p)
{
    tr_fault fault = {0};
    tr_job on_host = {.step = job->step, .fault = &fault};
    for (int i = 0; i < job->step->operands; i++) {
        if (!job->data[i])
            continue;
        mirror *m;
        TR_TRY(download(t, p->slot[job->step->operand[i].slot], tr_cuda_storage_of(job, i), &m));
        m->is_written |= i < job->step->outputs;
        on_host.data[i] = (char *)((uintptr_t)m->host + (job->data[i] - m->storage));
    }
    TR_TRY(tr_cuda_drain(t->call.queue));
    TR_TRY(tr_cpu_run(&on_host));
    if (fault.raised)
        tr_cuda_keep_fault(t->call.queue, &fault, p->name);
    for (const mirror *m = t->mirror; m < t->mirror + t->mirrors; m++)
        if (m->is_written && m->block)
            TR_TRY(copy_slot(t, m, true));
    return TR_OK;
}

// The first of each kind is a warning.
static void log_trip(const tr_step *step, const char *who, const char *obstacle)
{
    static atomic_bool has_warned[TR_STEP_KIND_COUNT];
    tr_log_message(atomic_exchange(&has_warned[step->kind], true) ? TR_LOG_INFO : TR_LOG_WARNING,
                   "cuda: the %s step of %s makes a round trip to the host: %s",
                   tr_step_name(step->kind), who, obstacle);
}

tr_status tr_cuda_round_trip(tr_queue *queue, const tr_job *job, const tr_plan *p,
                             const char *obstacle)
{
    if (queue->is_recording)
        return TR_CUDA_DECLINED;
    log_trip(job->step, p->name, obstacle);
    trip t;
    t.mirrors = 0;
    tr_cuda_begin(&t.call, queue, p->name);
    tr_status status = tr_cuda_end(&t.call, travel(&t, job, p));
    for (int i = 0; i < t.mirrors; i++)
        free(t.mirror[i].block);
    return status;
}
