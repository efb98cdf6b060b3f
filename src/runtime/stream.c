#include "runtime/stream.h"

#include "backend/fault.h"
#include "core/diag.h"
#include "core/fork.h"
#include "runtime/capture.h"
#include "runtime/device.h"

TR_FORK_SAFE_MUTEX(runtime_mutex, TR_LOCK_RUNTIME)
static tr_stream *streams;

void tr_lock_runtime(void)
{
    pthread_mutex_lock(&runtime_mutex);
}

void tr_unlock_runtime(void)
{
    pthread_mutex_unlock(&runtime_mutex);
}

tr_status tr_create_stream(int device, const char *who, tr_stream **stream)
{
    const tr_backend *backend;
    tr_queue *queue;
    TR_TRY(tr_device_backend(&backend));
    TR_TRY(backend->create_queue(device, &queue));
    *stream = tr_new_handle(TR_HANDLE_STREAM, sizeof **stream, who);
    if (!*stream) {
        backend->destroy_queue(queue);
        return TR_NO_MEMORY;
    }
    tr_lock_runtime();
    **stream = (tr_stream){.backend = backend, .queue = queue, .device = device, .next = streams};
    streams = *stream;
    tr_unlock_runtime();
    return TR_OK;
}

static tr_status report_fault(tr_stream *stream)
{
    tr_named_fault found;
    if (!stream->backend->take_fault(stream->queue, &found))
        return TR_OK;
    return tr_report_fault(&found.fault, found.who);
}

tr_status tr_destroy_stream(tr_stream *stream, const char *who)
{
    TR_TRY(tr_check_not_capturing(stream, who));
    tr_lock_runtime();
    tr_stream **link = &streams;
    while (*link && *link != stream)
        link = &(*link)->next;
    bool is_listed = *link != NULL; // if not, another thread is destroying it too
    if (is_listed)
        *link = stream->next;
    tr_unlock_runtime();
    if (!is_listed)
        return tr_fail(ACL_ERROR_RT_INVALID_HANDLE, who, "stream was already destroyed");
    report_fault(stream); // one that nothing synchronised for is at least logged
    stream->backend->destroy_queue(stream->queue);
    tr_free_handle(TR_HANDLE_STREAM, stream);
    return TR_OK;
}

void tr_hand_streams_to(const tr_backend *backend)
{
    tr_lock_runtime();
    for (tr_stream *stream = streams; stream; stream = stream->next)
        stream->backend = backend;
    tr_unlock_runtime();
}

tr_status tr_find_stream(aclrtStream handle, const char *who, tr_stream **stream)
{
    *stream = handle;
    if (handle)
        return tr_check_handle(TR_HANDLE_STREAM, handle, who, "stream");
    tr_context *context;
    TR_TRY(tr_working_context(who, &context));
    *stream = context->stream;
    return TR_OK;
}

tr_status tr_check_not_capturing(const tr_stream *stream, const char *who)
{
    if (stream->capture)
        return tr_fail(ACL_ERROR_RT_STREAM_CAPTURED, who,
                       "stream is capturing; call aclmdlRICaptureEnd first");
    return TR_OK;
}

tr_status tr_finish_stream(tr_stream *stream, int timeout_ms, const char *who)
{
    bool is_done;
    TR_TRY(stream->backend->wait_queue(stream->queue, timeout_ms, &is_done));
    if (!is_done)
        return tr_fail(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, who, "work is still running after %d ms",
                       timeout_ms);
    return report_fault(stream);
}

tr_status tr_finish_device(int device, int timeout_ms, const char *who)
{
    tr_status first = TR_OK;
    tr_lock_runtime();
    for (tr_stream *stream = streams; stream; stream = stream->next) {
        tr_status status =
            stream->device == device ? tr_finish_stream(stream, timeout_ms, who) : TR_OK;
        if (first == TR_OK)
            first = status;
    }
    tr_unlock_runtime();
    return first;
}

tr_status tr_create_event(int device, const char *who, tr_event **event)
{
    const tr_backend *backend;
    tr_marker *marker;
    TR_TRY(tr_device_backend(&backend));
    TR_TRY(backend->create_marker(device, &marker));
    *event = tr_new_handle(TR_HANDLE_EVENT, sizeof **event, who);
    if (!*event) {
        backend->destroy_marker(marker);
        return TR_NO_MEMORY;
    }
    **event = (tr_event){.backend = backend, .marker = marker};
    return TR_OK;
}

void tr_destroy_event(tr_event *event)
{
    event->backend->destroy_marker(event->marker);
    tr_free_handle(TR_HANDLE_EVENT, event);
}

tr_status tr_record_event(tr_event *event, tr_stream *stream)
{
    if (stream->capture) {
        event->is_recorded = false;
        tr_capture_record(stream, event);
        return TR_OK;
    }
    TR_TRY(stream->backend->mark(stream->queue, event->marker));
    event->capture_id = 0;
    event->stream = stream;
    event->is_recorded = true;
    return TR_OK;
}

tr_status tr_report_event_fault(const tr_event *event)
{
    tr_status status = TR_OK;
    tr_lock_runtime();
    for (tr_stream *stream = streams; stream; stream = stream->next)
        if (event->is_recorded && stream == event->stream)
            status = report_fault(stream);
    tr_unlock_runtime();
    return status;
}

tr_status tr_await_event(tr_stream *stream, tr_event *event, const char *who)
{
    if (event->capture_id)
        return tr_capture_wait(stream, event, who);
    return event->is_recorded ? stream->backend->follow(stream->queue, event->marker) : TR_OK;
}
