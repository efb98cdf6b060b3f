// Which bytes of device memory have been written. Memory of any other sort always counts as
// written.
#pragma once

#include "check/allocations.h"

void tr_mark_bytes(const void *first, size_t bytes, bool is_written);
void tr_mark_written(const tr_view *view, const void *data);

// The address of a byte of the view that was never written, or NULL.
const char *tr_find_unwritten(const tr_view *view, const void *data);
bool tr_has_written_byte(const tr_view *view, const void *data);
