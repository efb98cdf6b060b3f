// Streams and events.
#include "api/ascendcl/calls.h"

aclError aclrtCreateStream(aclrtStream *stream)
{
    NEED(stream);
    tr_context *context;
    tr_stream *made;
    TR_TRY(tr_working_context(__func__, &context));
    TR_TRY(tr_create_stream(context->device, __func__, &made));
    tr_calm_polling(context->device);
    *stream = made;
    return ACL_SUCCESS;
}

aclError aclrtCreateStreamWithConfig(aclrtStream *stream, uint32_t priority, uint32_t flag)
{
    (void)priority, (void)flag; // hints about speed
    return aclrtCreateStream(stream);
}

aclError aclrtDestroyStream(aclrtStream stream)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_STREAM, stream);
    return tr_destroy_stream(stream, __func__);
}

aclError aclrtDestroyStreamForce(aclrtStream stream)
{
    return aclrtDestroyStream(stream);
}

static tr_status find_running_stream(aclrtStream handle, const char *who, tr_stream **stream)
{
    TR_TRY(tr_find_stream(handle, who, stream));
    return tr_check_not_capturing(*stream, who);
}

aclError aclrtSynchronizeStream(aclrtStream stream)
{
    tr_stream *target;
    TR_TRY(find_running_stream(stream, __func__, &target));
    return tr_finish_stream(target, TR_FOREVER, __func__);
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout)
{
    NEED_RANGE(timeout, TR_FOREVER, INT32_MAX);
    tr_stream *target;
    TR_TRY(find_running_stream(stream, __func__, &target));
    return tr_finish_stream(target, timeout, __func__);
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus *status)
{
    NEED(status);
    tr_stream *target;
    bool is_done;
    TR_TRY(find_running_stream(stream, __func__, &target));
    TR_TRY(target->backend->wait_queue(target->queue, 0, &is_done));
    *status = is_done ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_EVENT, event);
    tr_stream *target;
    TR_TRY(tr_find_stream(stream, __func__, &target));
    return tr_await_event(target, event, __func__);
}

aclError aclrtCreateEvent(aclrtEvent *event)
{
    NEED(event);
    tr_context *context;
    tr_event *made;
    TR_TRY(tr_working_context(__func__, &context));
    TR_TRY(tr_create_event(context->device, __func__, &made));
    *event = made;
    return ACL_SUCCESS;
}

aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag)
{
    const uint32_t known = ACL_EVENT_SYNC | ACL_EVENT_CAPTURE_STREAM_PROGRESS | ACL_EVENT_TIME_LINE;
    if (flag & ~known)
        return tr_fail(ACL_ERROR_INVALID_PARAM, __func__,
                       "flag is %#x, but only the bits of %#x are supported", flag, known);
    return aclrtCreateEvent(event); // every event can do what those flags ask for
}

aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flag)
{
    return aclrtCreateEventWithFlag(event, flag);
}

aclError aclrtDestroyEvent(aclrtEvent event)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_EVENT, event);
    tr_destroy_event(event);
    return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_EVENT, event);
    tr_stream *target;
    TR_TRY(tr_find_stream(stream, __func__, &target));
    return tr_record_event(event, target);
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_EVENT, event);
    tr_stream *target;
    TR_TRY(tr_find_stream(stream, __func__, &target));
    tr_event *own = event;
    own->is_recorded = false;
    own->capture_id = 0;
    return ACL_SUCCESS;
}

// An event that was never recorded has nothing to wait for.
static tr_status wait_for(aclrtEvent handle, int timeout_ms, bool *is_done, const char *who)
{
    TR_TRY(tr_check_handle(TR_HANDLE_EVENT, handle, who, "event"));
    tr_event *event = handle;
    *is_done = true;
    return event->is_recorded ? event->backend->wait_marker(event->marker, timeout_ms, is_done)
                              : TR_OK;
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status)
{
    NEED(status);
    bool is_done;
    TR_TRY(wait_for(event, 0, &is_done, __func__));
    *status = is_done ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeEvent(aclrtEvent event)
{
    bool is_done;
    TR_TRY(wait_for(event, TR_FOREVER, &is_done, __func__));
    return tr_report_event_fault(event);
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout)
{
    NEED_RANGE(timeout, TR_FOREVER, INT32_MAX);
    bool is_done;
    TR_TRY(wait_for(event, timeout, &is_done, __func__));
    if (!is_done)
        return tr_fail(ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, __func__, "event was not reached in %d ms",
                       timeout);
    return tr_report_event_fault(event);
}

aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent)
{
    NEED(ms);
    TR_REQUIRE_HANDLE(TR_HANDLE_EVENT, startEvent);
    TR_REQUIRE_HANDLE(TR_HANDLE_EVENT, endEvent);
    tr_event *start = startEvent;
    tr_event *end = endEvent;
    if (!start->is_recorded || !end->is_recorded)
        return tr_fail(ACL_ERROR_INVALID_PARAM, __func__, "%s has not been recorded",
                       start->is_recorded ? "endEvent" : "startEvent");
    return start->backend->elapsed(start->marker, end->marker, ms);
}
