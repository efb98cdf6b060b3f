#include "runtime/launch.h"

#include "runtime/capture.h"
#include "runtime/regions.h"

__attribute__((cold)) static tr_status refuse_bounds(const tr_plan *p, const tr_slot *slot,
                                                     const void *data)
{
    if (!data)
        return tr_refuse(p, "%s has elements, but its data address is null", slot->name);
    return tr_refuse(p, "%s %s %s", slot->name, tr_shape_text(&slot->view).text,
                     tr_bounds_text(data, slot->span).text);
}

tr_status tr_launch(const tr_plan *p, void *const slot_data[], aclrtStream stream)
{
    tr_stream *target;
    TR_TRY(tr_find_stream(stream, p->name, &target));
    tr_range_cache *cache = tr_own_range_cache();
    for (int i = 0; i < p->slots; i++) {
        const tr_slot *slot = p->slot[i];
        const void *data = tr_slot_address(p, slot_data, i);
        if (slot->kind == TR_SLOT_ARGUMENT && tr_is_used(slot) &&
            !tr_in_bounds(cache, data, slot->span))
            return refuse_bounds(p, slot, data);
    }
    if (target->capture)
        return tr_capture_plan(target, p, slot_data);
    return tr_queue_plan(target->backend, target->queue, p, slot_data);
}

tr_status tr_run_plan(const tr_backend *backend, const tr_plan *p, void *const slot_data[])
{
    tr_stream own = {.backend = backend};
    TR_TRY(backend->create_queue(0, &own.queue));
    tr_status status = tr_queue_plan(backend, own.queue, p, slot_data);
    if (status == TR_OK)
        status = tr_finish_stream(&own, TR_FOREVER, p->name);
    backend->destroy_queue(own.queue);
    return status;
}
