// Running on tensors in ordinary host memory.
#include "graph/run.h"

#include "runtime/launch.h"

#include <stdlib.h>

enum { DEVICE = 0 }; // the one that tr_run_plan uses

static tr_status copy(const tr_backend *backend, void *to, const void *from, const tr_slot *slot)
{
    tr_transfer bytes = {.to = to, .from = from, .width = (size_t)slot->span.end, .rows = 1};
    return backend->transfer(NULL, &bytes);
}

static tr_status run_on_copies(const tr_backend *backend, const tr_plan *p, int arguments,
                               void *const host[], void *staged[])
{
    for (int i = 0; i < arguments; i++) {
        if (!tr_is_used(p->slot[i]))
            continue;
        TR_TRY(backend->allocate(DEVICE, (size_t)p->slot[i]->span.end, &staged[i]));
        if (!p->slot[i]->is_written)
            TR_TRY(copy(backend, staged[i], host[i], p->slot[i]));
    }
    TR_TRY(tr_run_plan(backend, p, staged));
    for (int i = 0; i < arguments; i++)
        if (staged[i] && p->slot[i]->is_written)
            TR_TRY(copy(backend, host[i], staged[i], p->slot[i]));
    return TR_OK;
}

tr_status tr_run_on_host(const tr_backend *backend, const tr_plan *p, int arguments,
                         void *const slot_data[])
{
    if (backend->reads_host_memory)
        return tr_run_plan(backend, p, slot_data);
    void **staged = calloc((size_t)arguments, sizeof *staged);
    if (!staged)
        return tr_fail(TR_NO_MEMORY, p->name, "no memory for %d addresses", arguments);
    tr_status status = run_on_copies(backend, p, arguments, slot_data, staged);
    for (int i = 0; i < arguments; i++)
        if (staged[i])
            backend->release(DEVICE, staged[i]);
    free(staged);
    return status;
}
