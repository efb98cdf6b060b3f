#include "runtime/model.h"

#include "runtime/device.h"
#include "runtime/launch.h"
#include "runtime/regions.h"
#include "runtime/transfer.h"
#include "runtime/watch.h"

#include <stdlib.h>
#include <string.h>

// Client memory that a record touches.
typedef struct use {
    const void *data;
    tr_span span;
    tr_region *kept; // NULL for mapped memory, which each replay checks instead
    struct use *next;
} use;

typedef struct tr_record {
    struct tr_record *next;
    use *uses;
    tr_transfer transfer; // has no rows if the record is a plan
    tr_plan plan;         // has no steps if the record is a transfer; its arena holds all the rest
} record;

tr_model *tr_create_model(const char *who)
{
    tr_model *model = tr_new_handle(TR_HANDLE_MODEL, sizeof *model, who);
    if (model)
        *model = (tr_model){0};
    return model;
}

static record *new_record(const char *who)
{
    record *r = malloc(sizeof *r);
    if (!r) {
        tr_fail(TR_NO_MEMORY, who, "no memory to capture the call");
        return NULL;
    }
    r->next = NULL;
    r->uses = NULL;
    r->transfer = (tr_transfer){0};
    tr_plan_init(&r->plan, who);
    return r;
}

static void free_record(record *r)
{
    for (const use *u = r->uses; u; u = u->next)
        if (u->kept)
            tr_drop_region(u->kept);
    tr_plan_release(&r->plan);
    free(r);
}

void tr_destroy_model(tr_model *model)
{
    const tr_backend *backend;
    if (model->recording && tr_device_backend(&backend) == TR_OK)
        backend->forget(model->recording);
    for (record *r = model->first, *next; r; r = next) {
        next = r->next;
        free_record(r);
    }
    tr_free_handle(TR_HANDLE_MODEL, model);
}

// Appends the record if `status`, that of filling it in, is good.
static tr_status settle(tr_model *model, record *r, tr_status status)
{
    if (status != TR_OK) {
        free_record(r);
        return status;
    }
    *(model->last ? &model->last->next : &model->first) = r;
    model->last = r;
    return TR_OK;
}

static void *duplicate(record *r, const void *from, size_t bytes)
{
    void *copy = tr_plan_take(&r->plan, bytes);
    if (copy && bytes)
        memcpy(copy, from, bytes);
    return copy;
}

static tr_status add_use(record *r, const void *data, tr_span span)
{
    use *u = tr_plan_take(&r->plan, sizeof *u);
    if (!u)
        return TR_NO_MEMORY;
    *u = (use){data, span, tr_keep_region((const char *)data + span.first), r->uses};
    r->uses = u;
    return TR_OK;
}

static tr_status copy_slot(record *r, const tr_slot *from, void *data)
{
    tr_slot *slot = tr_add_slot(&r->plan, "");
    if (!slot)
        return TR_NO_MEMORY;
    *slot = *from;
    if (from->name && !(slot->name = duplicate(r, from->name, strlen(from->name) + 1)))
        return TR_NO_MEMORY;
    slot->data = data;
    if (!tr_is_used(slot) || slot->kind == TR_SLOT_TEMPORARY)
        return TR_OK;
    if (slot->kind == TR_SLOT_ARGUMENT)
        return add_use(r, data, slot->span);

    tr_span span = slot->span;
    char *bytes = duplicate(r, (char *)data + span.first, span.end - span.first);
    slot->data = (void *)((uintptr_t)bytes - span.first);
    return bytes ? TR_OK : TR_NO_MEMORY;
}

static tr_status copy_step(record *r, const tr_step *from)
{
    tr_step *step = duplicate(r, from, sizeof *from);
    if (!step || !(step->params = duplicate(r, from->params, from->params_size)) ||
        !(step->operand = duplicate(r, from->operand, from->operands * sizeof *from->operand)))
        return TR_NO_MEMORY;
    step->next = NULL;
    *(r->plan.last ? &r->plan.last->next : &r->plan.first) = step;
    r->plan.last = step;
    return TR_OK;
}

static tr_status copy_plan(record *r, const tr_plan *p, void *const slot_data[])
{
    const char *name = duplicate(r, p->name, strlen(p->name) + 1);
    if (!name)
        return TR_NO_MEMORY;
    r->plan.name = name;
    r->plan.note = p->note;
    for (int i = 0; i < p->slots; i++)
        TR_TRY(copy_slot(r, p->slot[i], tr_slot_address(p, slot_data, i)));
    for (const tr_step *step = p->first; step; step = step->next)
        TR_TRY(copy_step(r, step));
    return TR_OK;
}

tr_status tr_record_plan(tr_model *model, const tr_plan *p, void *const slot_data[])
{
    record *r = new_record(p->name);
    return r ? settle(model, r, copy_plan(r, p, slot_data)) : TR_NO_MEMORY;
}

static tr_status copy_transfer(record *r, const tr_transfer *t)
{
    if (!tr_is_known(t->to))
        return tr_fail(ACL_ERROR_INVALID_PARAM, r->plan.name,
                       "a captured copy to the host needs dst from aclrtMallocHost");
    r->transfer = *t;
    TR_TRY(add_use(r, t->to, tr_rows_span(t, t->to_pitch)));
    if (!t->from)
        return TR_OK;
    if (tr_is_known(t->from))
        return add_use(r, t->from, tr_rows_span(t, t->from_pitch));

    // The caller may free ordinary host memory as soon as the call returns.
    char *staged = tr_plan_take(&r->plan, t->rows * t->width);
    if (!staged)
        return TR_NO_MEMORY;
    for (size_t row = 0; row < t->rows; row++)
        memcpy(staged + row * t->width, t->from + row * t->from_pitch, t->width);
    r->transfer.from = staged;
    r->transfer.from_pitch = t->width;
    return TR_OK;
}

tr_status tr_record_transfer(tr_model *model, const tr_transfer *transfer, const char *who)
{
    record *r = new_record(who);
    return r ? settle(model, r, copy_transfer(r, transfer)) : TR_NO_MEMORY;
}

typedef struct {
    const tr_model *model;
    const tr_backend *backend;
} replay;

static tr_status queue_records(tr_queue *queue, const void *context)
{
    const replay *of = context;
    for (const record *r = of->model->first; r; r = r->next)
        TR_TRY(r->transfer.rows ? tr_issue_transfer(of->backend, queue, &r->transfer, r->plan.name)
                                : tr_issue_plan(of->backend, queue, &r->plan, NULL));
    return TR_OK;
}

tr_status tr_replay(tr_model *model, tr_stream *stream, const char *who)
{
    tr_range_cache *cache = tr_own_range_cache();
    for (const record *r = model->first; r; r = r->next)
        for (const use *u = r->uses; u; u = u->next)
            if (!u->kept && !tr_in_bounds(cache, u->data, u->span)) {
                if (tr_watching)
                    tr_watching->out_of_bounds(u->data, u->span, who, r->plan.name);
                return tr_fail(ACL_ERROR_INVALID_PARAM, who,
                               "the captured %s uses memory at %p that is no longer mapped",
                               r->plan.name, u->data);
            }

    const replay all = {model, stream->backend};
    if (!all.backend->replay)
        return queue_records(stream->queue, &all);
    return all.backend->replay(stream->queue, &model->recording, queue_records, &all);
}
