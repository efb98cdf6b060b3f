// The hooks, each passed on to whichever of the checker, the tracer and the recorder is on.
#include "watch.h"

#include "case/data.h"
#include "check/check.h"
#include "check/device.h"
#include "check/queue.h"
#include "check/stack.h"
#include "core/keeper.h"
#include "core/settings.h"
#include "record.h"
#include "runtime/launch.h"
#include "trace.h"

#include <string.h>

enum { WORKSPACE_BYTES = 512 };

tr_watch_options tr_watched;
static const tr_backend *real_backend;
static tr_backend outermost; // what the devices have in its place

uint64_t tr_hash(uint64_t hash, const void *bytes, size_t count)
{
    for (size_t at = 0; at < count; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at,
               count - at < sizeof word ? count - at : sizeof word);
        hash = tr_mix(hash, word);
    }
    return tr_mix(hash, count);
}

void tr_when_reached(tr_queue *queue, tr_action *action, void *context)
{
    bool is_done;
    if (tr_watched.checks && queue) {
        tr_defer(queue, (tr_deferred){.action = action, .context = context});
        return;
    }
    if (queue)
        real_backend->wait_queue(queue, TR_FOREVER, &is_done);
    action(context);
}

void tr_peek(void *to, const void *from, size_t bytes)
{
    const tr_backend *backend = tr_watched.checks ? tr_checked_backend() : real_backend;
    backend->transfer(NULL, &(tr_transfer){.to = to, .from = from, .width = bytes, .rows = 1});
}

static tr_status wrap(const tr_backend **backend)
{
    if (tr_watched.checks && !(*backend)->reads_host_memory)
        return tr_fail(ACL_ERROR_INVALID_PARAM, "TOPROPE_DEVICE",
                       "is %s, but toprope run --check needs cpu or reference", (*backend)->name);
    if (tr_watched.checks)
        tr_prepare_stacks();
    tr_lock_watch();
    if (real_backend != *backend) {
        real_backend = *backend;
        outermost = tr_watched.checks ? *tr_check_backend(real_backend) : *real_backend;
        outermost.replay = NULL; // so that each captured call is seen each time
        if (tr_watched.traces)
            tr_trace_backend(&outermost);
    }
    *backend = &outermost;
    tr_unlock_watch();
    tr_send((tr_message){.kind = TR_MESSAGE_HELLO}, NULL, 0);
    return TR_OK;
}

static void planned(const tr_op *op, const tr_value *value, tr_plan *p)
{
    if (tr_watched.checks)
        tr_check_vendor_limits(op, p);
    if (tr_watched.records)
        tr_note_call(op, value, p);
}

static void offered(const tr_plan *p, void *workspace, uint64_t bytes)
{
    if (tr_watched.checks)
        tr_check_workspace(p, workspace, bytes, WORKSPACE_BYTES);
}

// The checker takes a call whole, so that each of two threads' calls is judged against the other.
static void begin_call(void)
{
    if (tr_watched.checks)
        tr_lock_watch();
}

static void end_call(tr_queue *queue, tr_trace_event *span, tr_use *use)
{
    if (tr_watched.traces)
        tr_end_span(queue, span);
    if (tr_watched.checks) {
        tr_end_use(queue, use);
        tr_unlock_watch();
    }
}

static tr_status queue_plan(const tr_backend *backend, tr_queue *queue, const tr_plan *p,
                            void *const slot_data[])
{
    if (backend != &outermost) // the engine's own work, such as folding a graph's constants
        return tr_queue_plan(backend, queue, p, slot_data);
    begin_call();
    tr_use *use = tr_watched.checks ? tr_check_plan(queue, p, slot_data) : NULL;
    if (tr_watched.records)
        tr_record_call(queue, p, slot_data);
    tr_trace_event *span = tr_watched.traces ? tr_trace_plan(queue, p) : NULL;
    tr_status status = tr_queue_plan(backend, queue, p, slot_data);
    end_call(queue, span, use);
    return status;
}

static tr_status transfer(tr_queue *queue, const tr_transfer *t, const char *who)
{
    begin_call();
    tr_use *use = tr_watched.checks ? tr_check_transfer(queue, t, who) : NULL;
    tr_trace_event *span = tr_watched.traces ? tr_trace_transfer(queue, t, who) : NULL;
    tr_status status = outermost.transfer(queue, t);
    end_call(queue, span, use);
    return status;
}

static void asked(const tr_transfer *t, tr_on_device on_device, bool is_async, const char *who)
{
    if (tr_watched.checks)
        tr_check_copy_kind(t, on_device, is_async, who);
}

static bool knows(const void *address)
{
    return tr_watched.checks && tr_is_checked_memory(address);
}

static void out_of_bounds(const void *data, tr_span span, const char *who, const char *name)
{
    if (tr_watched.checks)
        tr_explain_bounds(data, span, who, name);
}

static void freeing(const void *block, const char *who, const char *name)
{
    if (tr_watched.checks)
        tr_check_free(block, who, name);
}

static void misfreed(const void *address, const char *maker, const char *who, const char *name)
{
    if (tr_watched.checks)
        tr_explain_free(address, maker, who, name);
}

static void counted(int64_t bytes, bool is_pinned)
{
    if (tr_watched.traces)
        tr_trace_memory(bytes, is_pinned);
}

static void finish(void)
{
    if (tr_watched.checks)
        tr_check_exit();
    tr_end_trace();
}

const tr_watcher *tr_start_watching(const char *address)
{
    static tr_watcher watcher = {.wrap = wrap,
                                 .offered = offered,
                                 .queue_plan = queue_plan,
                                 .transfer = transfer,
                                 .asked = asked,
                                 .knows = knows,
                                 .out_of_bounds = out_of_bounds,
                                 .freeing = freeing,
                                 .misfreed = misfreed,
                                 .counted = counted,
                                 .finish = finish};
    const char *options = tr_text_setting(TR_WATCH_OPTIONS, "");
    tr_watched = (tr_watch_options){strstr(options, "check"), strstr(options, "nan"),
                                    strstr(options, "trace"), strstr(options, "record"),
                                    strstr(options, "data")};
    tr_send_to(address);
    tr_on_planned = planned;
    if (tr_watched.checks) {
        tr_keeper = &tr_checked_handles;
        watcher.workspace_bytes = WORKSPACE_BYTES;
    }
    return &watcher;
}
