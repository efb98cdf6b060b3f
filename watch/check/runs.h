// A view's elements as runs of neighbouring bytes.
#pragma once

#include "plan/tiling.h"

// False to stop.
typedef bool tr_run_visitor(const char *run, int64_t bytes, void *context);

// Visits each distinct element of a view that has some, in the storage at `data`. False if stopped.
bool tr_each_run(const tr_view *view, const void *data, tr_run_visitor *visit, void *context);
