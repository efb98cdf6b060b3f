// The tracer's events from all processes, as a Chrome trace and a closing table.
#pragma once

#include "run/wire.h"

#include <stdio.h>

void tr_begin_timeline(FILE *file);
void tr_take_events(FILE *file, int process, const tr_trace_event *events, size_t count);
// Ends the file's text, and prints the table on standard error.
void tr_end_timeline(FILE *file);
