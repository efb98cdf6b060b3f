#include "runtime/transfer.h"

#include "runtime/capture.h"
#include "runtime/device.h"
#include "runtime/regions.h"
#include "runtime/watch.h"

static tr_status check_side(const tr_transfer *t, const char *name, const void *data, size_t pitch,
                            bool is_on_device, const char *who)
{
    if (t->rows > 1 && pitch < t->width)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "the pitch of %s is %zu, less than width %zu",
                       name, pitch, t->width);
    int64_t bytes;
    if (__builtin_mul_overflow(t->rows - 1, pitch, &bytes) ||
        __builtin_add_overflow(bytes, t->width, &bytes))
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "the size of %s overflows 64 bits", name);

    tr_span span = tr_rows_span(t, pitch);
    bool needs_bounds =
        is_on_device || tr_is_known(data) || (tr_watching && tr_watching->knows(data));
    if (!needs_bounds || tr_in_bounds(tr_own_range_cache(), data, span))
        return TR_OK;
    if (tr_watching && tr_watching->knows(data)) // otherwise the kind is wrong, and was reported
        tr_watching->out_of_bounds(data, span, who, name);
    return tr_fail(ACL_ERROR_INVALID_PARAM, who, "%s %s", name, tr_bounds_text(data, span).text);
}

tr_status tr_issue_transfer(const tr_backend *backend, tr_queue *queue, const tr_transfer *transfer,
                            const char *who)
{
    return tr_watching ? tr_watching->transfer(queue, transfer, who)
                       : backend->transfer(queue, transfer);
}

tr_status tr_submit_transfer(const tr_transfer *transfer, tr_on_device on_device, tr_stream *stream,
                             const char *who)
{
    const tr_transfer *t = transfer;
    if (t->rows == 0 || t->width == 0)
        return TR_OK;
    if (tr_watching)
        tr_watching->asked(t, on_device, stream, who);
    TR_TRY(check_side(t, "dst", t->to, t->to_pitch, on_device.to, who));
    if (t->from)
        TR_TRY(check_side(t, "src", t->from, t->from_pitch, on_device.from, who));

    if (stream && stream->capture)
        return tr_capture_transfer(stream, t, who);
    const tr_backend *backend;
    TR_TRY(tr_device_backend(&backend));
    return tr_issue_transfer(backend, stream ? stream->queue : NULL, t, who);
}
