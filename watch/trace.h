// The tracer: times calls and work, and sends them to the command in batches.
#pragma once

#include "watch.h"

// Makes the back end's waits, records and streams show in the trace.
void tr_trace_backend(tr_backend *backend);

// Each begins a span for the work that is queued next, which tr_end_span ends.
tr_trace_event *tr_trace_plan(tr_queue *queue, const tr_plan *p);
tr_trace_event *tr_trace_transfer(tr_queue *queue, const tr_transfer *transfer, const char *who);
void tr_end_span(tr_queue *queue, tr_trace_event *span);

void tr_trace_memory(int64_t bytes, bool is_pinned);
void tr_end_trace(void); // at exit
