#include "check/device.h"

#include "check/faults.h"
#include "check/queue.h"
#include "check/shadow.h"
#include "check/uses.h"

#include <stdlib.h>
#include <string.h>

static const tr_backend *real;
static tr_backend checked;

static tr_status allocate(int device, size_t bytes, void **address)
{
    bool is_pinned = device == TR_PINNED;
    void *backing = NULL;
    if (!is_pinned)
        TR_TRY(real->allocate(device, bytes, &backing));
    tr_lock_watch();
    tr_allocation *block = is_pinned
                               ? tr_new_allocation(TR_PINNED_MEMORY, bytes, 1, "aclrtMallocHost")
                               : tr_new_allocation(TR_DEVICE_MEMORY, bytes, 1, "aclrtMalloc");
    if (block && backing)
        block->backing = backing;
    tr_unlock_watch();
    if (!block && backing)
        real->release(device, backing);
    *address = block ? block->begin : NULL;
    return block ? TR_OK : TR_NO_MEMORY;
}

static void release(int device, void *address)
{
    tr_lock_watch();
    tr_allocation *block = tr_allocation_at(address);
    if (tr_waiting_access(address, block->bytes).use)
        tr_finish_all_queues();
    if (block->kind == TR_DEVICE_MEMORY)
        real->release(device, block->backing);
    tr_retire_allocation(block);
    tr_unlock_watch();
}

static tr_status reserve(size_t bytes, size_t alignment, void **address)
{
    void *backing;
    TR_TRY(real->reserve(bytes, TR_CHUNK_BYTES, &backing));
    tr_lock_watch();
    tr_allocation *block =
        tr_new_allocation(TR_RESERVED_MEMORY, bytes, alignment, "aclrtReserveMemAddress");
    if (block)
        block->backing = backing;
    tr_unlock_watch();
    if (!block)
        real->unreserve(backing, bytes);
    *address = block ? block->begin : NULL;
    return block ? TR_OK : TR_NO_MEMORY;
}

static void unreserve(void *address, size_t bytes)
{
    tr_lock_watch();
    tr_allocation *block = tr_allocation_at(address);
    real->unreserve(block->backing, bytes);
    tr_take_site(&block->freed, "aclrtReleaseMemAddress", TR_STACK_DEPTH);
    tr_retire_allocation(block);
    tr_unlock_watch();
}

struct tr_chunk {
    tr_chunk *real;
    size_t bytes;
    bool was_mapped; // which of its bytes were written then is forgotten, so all count
};

static tr_status create_chunk(int device, size_t bytes, tr_chunk **chunk)
{
    tr_chunk *inner;
    TR_TRY(real->create_chunk(device, bytes, &inner));
    *chunk = tr_zeroed(1, sizeof **chunk);
    **chunk = (tr_chunk){inner, bytes, false};
    return TR_OK;
}

static void destroy_chunk(tr_chunk *chunk)
{
    real->destroy_chunk(chunk->real);
    free(chunk);
}

static tr_status map(tr_chunk *chunk, void *address)
{
    tr_lock_watch();
    tr_status status = real->map(chunk->real, tr_backing_of(address));
    tr_mark_bytes(address, chunk->bytes, chunk->was_mapped);
    chunk->was_mapped |= status == TR_OK;
    tr_unlock_watch();
    return status;
}

static void unmap(tr_chunk *chunk, void *address)
{
    tr_lock_watch();
    tr_site site;
    tr_take_site(&site, "aclrtUnmapMem", TR_STACK_DEPTH);
    tr_check_idle(address, chunk->bytes, &site, "virPtr");
    real->unmap(chunk->real, tr_backing_of(address));
    tr_unlock_watch();
}

typedef struct {
    tr_queue *queue;
    tr_transfer transfer;
} deferred_transfer;

static void run_transfer(void *context)
{
    deferred_transfer *d = context;
    tr_keep_failure(d->queue, real->transfer(tr_real_queue(d->queue), &d->transfer));
    free(d);
}

// This thread's temporaries. They are in no block, but are not the caller's ordinary memory, which
// a transfer must be done with when it returns.
typedef struct loan {
    char *data;
    size_t bytes;
    struct loan *outer;
} loan;
static _Thread_local loan *loans;

static bool is_ordinary(const char *address)
{
    for (const loan *l = loans; l; l = l->outer)
        if ((uintptr_t)address - (uintptr_t)l->data < l->bytes)
            return false;
    return address && !tr_allocation_at(address);
}

static tr_status transfer(tr_queue *queue, const tr_transfer *t)
{
    tr_lock_watch();
    tr_transfer inner = *t;
    inner.to = tr_backing_of(t->to);
    inner.from = tr_backing_of(t->from);
    for (size_t row = 0; inner.to != t->to && row < t->rows; row++)
        tr_mark_bytes(t->to + row * t->to_pitch, t->width, true);
    bool can_wait = queue && !is_ordinary(t->to) && !is_ordinary(t->from);
    tr_status status = TR_OK;
    if (can_wait) {
        deferred_transfer *d = tr_zeroed(1, sizeof *d);
        *d = (deferred_transfer){queue, inner};
        tr_defer(queue, (tr_deferred){.action = run_transfer, .context = d});
    } else {
        if (queue)
            tr_finish_queue(queue);
        status = real->transfer(NULL, &inner);
    }
    tr_unlock_watch();
    return status;
}

typedef struct {
    tr_queue *queue;
    tr_job job;
    tr_step step;
    char who[64];
    _Alignas(TR_MAX_ELEMENT_SIZE) char copies[]; // of the operands, the parameters and constants
} deferred_job;

static void run_job(void *context)
{
    deferred_job *d = context;
    tr_plan named;
    tr_plan_init(&named, d->who);
    tr_keep_failure(d->queue, real->run(tr_real_queue(d->queue), &d->job, &named));
    tr_plan_release(&named);
    free(d);
}

static const tr_slot *constant_of(const tr_plan *p, const tr_view *operand)
{
    const tr_slot *slot = operand->slot == TR_NO_SLOT ? NULL : p->slot[operand->slot];
    return slot && slot->kind == TR_SLOT_CONSTANT && slot->data ? slot : NULL;
}

static size_t room_for(size_t bytes)
{
    return (size_t)tr_round_up((int64_t)bytes, TR_MAX_ELEMENT_SIZE);
}

static char *keep(char **room, const void *from, size_t bytes)
{
    char *copy = bytes ? memcpy(*room, from, bytes) : *room;
    *room += room_for(bytes);
    return copy;
}

static size_t copied_bytes(const tr_step *step, const tr_plan *p)
{
    size_t bytes = room_for(step->operands * sizeof *step->operand) + room_for(step->params_size);
    for (int i = 0; i < step->operands; i++) {
        const tr_slot *constant = constant_of(p, &step->operand[i]);
        bytes += constant ? room_for(constant->span.end - constant->span.first) : 0;
    }
    return bytes;
}

static tr_status run(tr_queue *queue, tr_job *job, const tr_plan *p)
{
    const tr_step *step = job->step;
    size_t bytes = sizeof(deferred_job) + copied_bytes(step, p);
    deferred_job *d = tr_zeroed(1, bytes);
    char *room = d->copies;
    d->queue = queue;
    d->job.step = &d->step;
    d->step = *step;
    d->step.operand = (tr_view *)keep(&room, step->operand, step->operands * sizeof(tr_view));
    d->step.params = keep(&room, step->params, step->params_size);
    memcpy(d->who, p->name, strnlen(p->name, sizeof d->who - 1));
    tr_lock_watch();
    for (int i = 0; i < step->operands; i++) {
        const tr_slot *constant = constant_of(p, &step->operand[i]);
        const char *first = constant ? (char *)constant->data + constant->span.first : NULL;
        d->job.data[i] = first ? keep(&room, first, constant->span.end - constant->span.first) +
                                     (job->data[i] - first)
                               : tr_backing_of(job->data[i]);
    }
    tr_defer(queue, (tr_deferred){.action = run_job, .context = d, .bytes = bytes});
    tr_unlock_watch();
    return TR_OK;
}

// A loan's pages are touched only when its work runs.
static tr_status borrow(tr_queue *queue, size_t bytes, tr_spare *lent)
{
    (void)queue;
    void *data;
    TR_TRY(real->allocate(0, bytes, &data));
    *lent = (tr_spare){.data = data, .bytes = bytes};
    loan *inner = tr_zeroed(1, sizeof *inner);
    *inner = (loan){data, bytes, loans};
    loans = inner;
    return TR_OK;
}

static void release_loan(void *data)
{
    real->release(0, data);
}

static void give_back(tr_queue *queue, tr_spare lent)
{
    loan *inner = loans;
    loans = inner->outer;
    free(inner);
    tr_defer(queue,
             (tr_deferred){.action = release_loan, .context = lent.data, .bytes = lent.bytes});
}

const tr_backend *tr_check_backend(const tr_backend *real_backend)
{
    tr_finish_all_queues();
    real = real_backend;
    checked = *real;
    checked.allocate = allocate;
    checked.release = release;
    checked.reserve = reserve;
    checked.unreserve = unreserve;
    checked.create_chunk = create_chunk;
    checked.destroy_chunk = destroy_chunk;
    checked.map = map;
    checked.unmap = unmap;
    checked.transfer = transfer;
    checked.run = run;
    checked.borrow = borrow;
    checked.give_back = give_back;
    tr_check_queues(&checked, real);
    tr_catch_faults();
    return &checked;
}

const tr_backend *tr_checked_backend(void)
{
    return &checked;
}
