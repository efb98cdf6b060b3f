// From a plan and its arguments' addresses to jobs on a queue.
#include "runtime/launch.h"

#include "core/host.h"
#include "plan/counted.h"
#include "plan/overlap.h"
#include "plan/steps/map.h"

#include <stdlib.h>

enum { USUAL_SLOTS = 32, SPARSE_RATIO = 16 };

typedef struct {
    const tr_backend *backend;
    tr_queue *queue;
    const tr_plan *plan;
    void **data;      // each slot's storage address
    bool *is_private; // the slot moves into the block that the launch borrows
} launch;

static tr_status queue_steps(const launch *l, const tr_plan *p, void *const data[])
{
    for (const tr_step *step = p->first; step; step = step->next) {
        tr_job job;
        job.step = step;
        for (int i = 0; i < step->operands; i++)
            job.data[i] = tr_operand_address(&step->operand[i], data);
        TR_TRY(l->backend->run(l->queue, &job, p));
    }
    return TR_OK;
}

static size_t span_bytes(const tr_slot *slot)
{
    return (size_t)slot->span.end - (size_t)slot->span.first;
}

static bool is_mostly_gaps(const tr_slot *slot)
{
    size_t span = span_bytes(slot);
    return span > TR_HUGE_PAGE_BYTES &&
           span / SPARSE_RATIO / (size_t)tr_dtype_size(slot->view.dtype) >
               (size_t)tr_count(&slot->view);
}

// Saturates, so that an impossible size fails as a lack of memory.
static size_t room_after(size_t used, const tr_slot *slot)
{
    size_t end;
    if (__builtin_add_overflow(used, span_bytes(slot), &end) || end > INT64_MAX)
        return SIZE_MAX;
    return (end + TR_BLOCK_ALIGNMENT - 1) & -(size_t)TR_BLOCK_ALIGNMENT;
}

static tr_status add_copy(tr_plan *copy, tr_view side[2])
{
    for (int i = 0; i < 2; i++) {
        side[i].slot = i;
        if (!tr_add_slot(copy, "a private copy"))
            return TR_NO_MEMORY;
        TR_TRY(tr_set_slot_view(copy, i, &side[i]));
    }
    return tr_assign(copy, &side[0], &side[1]);
}

// Copies the second view to the first. `data` has their storages.
static tr_status queue_copy(const launch *l, tr_view side[2], void *const data[2])
{
    tr_plan copy;
    tr_plan_init(&copy, l->plan->name);
    tr_status status = add_copy(&copy, side);
    if (status == TR_OK)
        status = queue_steps(l, &copy, data);
    tr_plan_release(&copy);
    return status;
}

// Copies a slot's elements to another storage in which they have the same places.
static tr_status copy_slot(const launch *l, const tr_slot *slot, void *to, void *from)
{
    tr_view view = slot->view;
    for (int axis = 0; axis < view.rank; axis++)
        if (view.stride[axis] == 0)
            view.shape[axis] = 1;

    size_t element_bytes = (size_t)tr_capped_mul(tr_count(&view), tr_dtype_size(view.dtype));
    bool has_gaps = span_bytes(slot) > element_bytes;
    if (!has_gaps || view.dtype == TR_I4) {
        tr_transfer bytes = {.to = (char *)((uintptr_t)to + slot->span.first),
                             .from = (char *)from + slot->span.first,
                             .width = span_bytes(slot),
                             .rows = 1};
        return l->backend->transfer(l->queue, &bytes);
    }
    return queue_copy(l, (tr_view[]){view, view}, (void *[]){to, from});
}

// Waits for the count, and queues the copies of that many entries.
static tr_status finish_counted(const launch *l, tr_counted *counted)
{
    tr_transfer read = {.to = (char *)&counted->count,
                        .from = l->data[counted->count_slot],
                        .width = sizeof counted->count,
                        .rows = 1};
    TR_TRY(l->backend->transfer(l->queue, &read));
    for (int k = 0; k < counted->outputs; k++) {
        const tr_counted_output *output = &counted->output[k];
        if (output->from.slot == TR_NO_SLOT)
            continue;
        tr_view side[] = {tr_counted_view(counted, k),
                          tr_slice(&output->from, output->axis, 0, counted->count, 1)};
        TR_TRY(queue_copy(l, side, (void *[]){l->data[side[0].slot], l->data[side[1].slot]}));
    }
    return TR_OK;
}

static tr_status queue_with_block(const launch *l, char *block)
{
    size_t used = 0;
    for (int i = 0; i < l->plan->slots; i++) {
        if (!l->is_private[i])
            continue;
        const tr_slot *slot = l->plan->slot[i];
        void *storage = (void *)((uintptr_t)block + used - slot->span.first);
        if (slot->kind != TR_SLOT_TEMPORARY)
            TR_TRY(copy_slot(l, slot, storage, l->data[i]));
        l->data[i] = storage;
        used = room_after(used, slot);
    }
    TR_TRY(queue_steps(l, l->plan, l->data));
    return l->plan->counted ? finish_counted(l, l->plan->counted) : TR_OK;
}

static tr_status bind_and_queue(const launch *l, void *const slot_data[])
{
    const tr_plan *p = l->plan;
    for (int i = 0; i < p->slots; i++) {
        l->data[i] = tr_slot_address(p, slot_data, i);
        l->is_private[i] = p->slot[i]->kind == TR_SLOT_TEMPORARY && tr_is_used(p->slot[i]);
    }
    tr_mark_snapshots(p, l->data, l->is_private);
    size_t private_bytes = 0;
    bool is_sparse = false;
    for (int i = 0; i < p->slots; i++) {
        if (l->is_private[i]) {
            private_bytes = room_after(private_bytes, p->slot[i]);
            is_sparse |= is_mostly_gaps(p->slot[i]);
        }
    }
    if (!private_bytes)
        return queue_steps(l, p, l->data);

    tr_spare block = {.is_sparse = is_sparse};
    TR_TRY(l->backend->borrow(l->queue, private_bytes, &block));
    tr_status status = queue_with_block(l, block.data);
    l->backend->give_back(l->queue, block);
    return status;
}

tr_status tr_queue_plan(const tr_backend *backend, tr_queue *queue, const tr_plan *p,
                        void *const slot_data[])
{
    void *data[USUAL_SLOTS];
    bool is_private[USUAL_SLOTS];
    launch l = {backend, queue, p, data, is_private};
    if (p->slots > USUAL_SLOTS) {
        l.data = malloc(p->slots * (sizeof *data + sizeof *is_private));
        if (!l.data)
            return tr_fail(TR_NO_MEMORY, p->name, "no memory for %d addresses", p->slots);
        l.is_private = (bool *)(l.data + p->slots);
    }
    tr_status status = bind_and_queue(&l, slot_data);
    if (l.data != data)
        free(l.data);
    return status;
}
