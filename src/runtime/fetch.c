#include "runtime/fetch.h"

#include "core/diag.h"
#include "runtime/regions.h"
#include "runtime/transfer.h"
#include "runtime/watch.h"

static tr_status wait_for(aclrtStream handle, const char *who, const char *name)
{
    tr_stream *stream;
    TR_TRY(tr_find_stream(handle, who, &stream));
    if (stream->capture)
        return tr_fail(ACL_ERROR_RT_STREAM_CAPTURED, who,
                       "%s cannot be read from the device during a capture; make it a constant",
                       name);
    bool is_done;
    return stream->backend->wait_queue(stream->queue, TR_FOREVER, &is_done);
}

tr_status tr_fetch(void *to, const void *from, size_t bytes, const aclrtStream *stream,
                   const char *who, const char *name)
{
    tr_span span = {0, (int64_t)bytes};
    if (bytes && !tr_in_bounds(tr_own_range_cache(), from, span)) {
        if (tr_watching)
            tr_watching->out_of_bounds(from, span, who, name);
        return tr_fail(TR_INVALID, who, "%s %s", name, tr_bounds_text(from, span).text);
    }
    if (stream)
        TR_TRY(wait_for(*stream, who, name));
    tr_transfer transfer = {.to = to, .from = from, .width = bytes, .rows = 1};
    return tr_submit_transfer(&transfer, (tr_on_device){.from = true, .is_unstated = true}, NULL,
                              who);
}
