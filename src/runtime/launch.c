#include "runtime/launch.h"

#include "core/settings.h"
#include "plan/counted.h"
#include "runtime/capture.h"
#include "runtime/regions.h"
#include "runtime/watch.h"

#include <stdio.h>
#include <string.h>

__attribute__((cold)) static tr_status refuse_bounds(const tr_plan *p, const tr_slot *slot,
                                                     const void *data)
{
    if (tr_watching)
        tr_watching->out_of_bounds(data, slot->span, p->name, slot->name);
    if (!data)
        return tr_refuse(p, "%s has elements, but its data address is null", slot->name);
    return tr_refuse(p, "%s %s %s", slot->name, tr_shape_text(&slot->view).text,
                     tr_bounds_text(data, slot->span).text);
}

// Asks the environment once, so that a launch pays nothing for a log that is off.
static bool logs_launches(void)
{
    static atomic_int answer = -1;
    if (answer < 0)
        answer = strcmp(tr_text_setting("ASCEND_GLOBAL_LOG_LEVEL", ""), "0") == 0;
    return answer;
}

void tr_describe_arguments(const tr_plan *p, char *text, size_t room)
{
    size_t used = 0;
    *text = '\0';
    for (int i = 0; i < p->slots && used < room; i++) {
        const tr_slot *slot = p->slot[i];
        if (slot->kind == TR_SLOT_ARGUMENT && tr_is_used(slot))
            used += snprintf(text + used, room - used, "%s%s %s%s", used ? " " : "", slot->name,
                             tr_dtype_name(slot->view.dtype), tr_shape_text(&slot->view).text);
    }
}

__attribute__((cold)) static void log_launch(const tr_plan *p)
{
    char text[1024];
    tr_describe_arguments(p, text, sizeof text);
    tr_log_message(TR_LOG_DEBUG, "%s %s", p->name, text);
}

tr_status tr_issue_plan(const tr_backend *backend, tr_queue *queue, const tr_plan *p,
                        void *const slot_data[])
{
    return tr_watching ? tr_watching->queue_plan(backend, queue, p, slot_data)
                       : tr_queue_plan(backend, queue, p, slot_data);
}

tr_status tr_launch(const tr_plan *p, void *const slot_data[], aclrtStream stream)
{
    tr_stream *target;
    TR_TRY(tr_find_stream(stream, p->name, &target));
    if (logs_launches())
        log_launch(p);
    tr_range_cache *cache = tr_own_range_cache();
    for (int i = 0; i < p->slots; i++) {
        const tr_slot *slot = p->slot[i];
        const void *data = tr_slot_address(p, slot_data, i);
        if (slot->kind == TR_SLOT_ARGUMENT && tr_is_used(slot) &&
            !tr_in_bounds(cache, data, slot->span))
            return refuse_bounds(p, slot, data);
    }
    if (target->capture && p->counted)
        return tr_refuse_counted(p, ACL_ERROR_RT_STREAM_CAPTURED, "during a capture");
    if (target->capture)
        return tr_capture_plan(target, p, slot_data);
    return tr_issue_plan(target->backend, target->queue, p, slot_data);
}

tr_status tr_run_plan(const tr_backend *backend, const tr_plan *p, void *const slot_data[])
{
    tr_stream own = {.backend = backend};
    TR_TRY(backend->create_queue(0, &own.queue));
    tr_status status = tr_issue_plan(backend, own.queue, p, slot_data);
    if (status == TR_OK)
        status = tr_finish_stream(&own, TR_FOREVER, p->name);
    backend->destroy_queue(own.queue);
    return status;
}
