// Clients' copies and fills.
#pragma once

#include "runtime/stream.h"

// Which sides a client says are on the device. The others may be ordinary host memory.
typedef struct {
    bool to, from;
    bool is_unstated; // the call has no kind that could be wrong
} tr_on_device;

// Checks a transfer's bounds and queues or captures it. With no stream it is done on return.
tr_status tr_submit_transfer(const tr_transfer *transfer, tr_on_device on_device, tr_stream *stream,
                             const char *who);

// Gives an accepted transfer to the back end, where a watcher may be looking.
tr_status tr_issue_transfer(const tr_backend *backend, tr_queue *queue, const tr_transfer *transfer,
                            const char *who);

// The bytes of one side of a transfer that was accepted.
static inline tr_span tr_rows_span(const tr_transfer *transfer, size_t pitch)
{
    return (tr_span){0, (int64_t)((transfer->rows - 1) * pitch + transfer->width)};
}
