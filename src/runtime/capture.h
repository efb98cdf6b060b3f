// Stream capture. Other streams join a capture by waiting for an event recorded in it. The model
// lists the work of them all in the order of the calls, which satisfies every such wait.
#pragma once

#include "runtime/model.h"

// A strict capture forbids blocking copies in the thread that began it.
tr_status tr_begin_capture(tr_stream *stream, bool is_strict, const char *who);
// Ends the capture even when it refuses it for a stream that never rejoined the first.
tr_status tr_end_capture(tr_stream *stream, tr_model **model, const char *who);
// The model that the stream is adding to, or NULL.
tr_model *tr_capturing_model(const tr_stream *stream);
bool tr_is_in_strict_capture(void);

// What work, records and waits do on a stream or an event that is in a capture.
tr_status tr_capture_plan(tr_stream *stream, const tr_plan *p, void *const slot_data[]);
tr_status tr_capture_transfer(tr_stream *stream, const tr_transfer *transfer, const char *who);
void tr_capture_record(tr_stream *stream, tr_event *event);
tr_status tr_capture_wait(tr_stream *stream, const tr_event *event, const char *who);
