// Streams and events: a back end's queues and markers, and their place in a capture.
#pragma once

#include "backend/backend.h"
#include "core/recycler.h"

enum { TR_MAX_CAPTURE_STREAMS = 32 };

// How many pieces of work from each stream of a capture come before some point.
typedef struct {
    int64_t done[TR_MAX_CAPTURE_STREAMS];
} tr_progress;

typedef struct tr_stream {
    const tr_backend *backend;
    tr_queue *queue;
    int device;
    struct tr_capture *_Atomic capture; // changes under the runtime's lock
    struct tr_stream *next;             // among all streams
} tr_stream;

typedef struct {
    const tr_backend *backend;
    tr_marker *marker;
    atomic_bool is_recorded;
    tr_stream *_Atomic stream;   // that last recorded it; it may be gone
    _Atomic uint64_t capture_id; // of the capture that last recorded it; 0 if it was not captured
    tr_progress progress;        // in that capture
} tr_event;

// Guards the runtime's lists and its captures. Launches outside a capture never take it.
void tr_lock_runtime(void);
void tr_unlock_runtime(void);

tr_status tr_create_stream(int device, const char *who, tr_stream **stream);
tr_status tr_destroy_stream(tr_stream *stream, const char *who);
void tr_hand_streams_to(const tr_backend *backend); // for tr_use_backend
// The stream that a client's handle means.
tr_status tr_find_stream(aclrtStream handle, const char *who, tr_stream **stream);

// Refuses `who` on a stream that is capturing.
tr_status tr_check_not_capturing(const tr_stream *stream, const char *who);
// These wait for the queued work, and then report the bad data that it met.
tr_status tr_finish_stream(tr_stream *stream, int timeout_ms, const char *who);
tr_status tr_finish_device(int device, int timeout_ms, const char *who);

tr_status tr_create_event(int device, const char *who, tr_event **event);
void tr_destroy_event(tr_event *event);
tr_status tr_record_event(tr_event *event, tr_stream *stream);
// Reports the bad data met so far by the stream that recorded the event.
tr_status tr_report_event_fault(const tr_event *event);
// Holds the stream's later work until the event's last record is reached, if it has one.
tr_status tr_await_event(tr_stream *stream, tr_event *event, const char *who);
