// What this process may use of the machine, and its clock.
#pragma once

#include "core/base.h"

enum { TR_HUGE_PAGE_BYTES = 2 << 20, TR_BLOCK_ALIGNMENT = 128 };

// The processors that affinity and the cgroup's quota allow; at least 1.
int tr_host_processors(void);
// Bytes of memory, within the cgroup's limit.
void tr_host_memory(size_t *available, size_t *total);
int64_t tr_nanoseconds(void);

// An uninitialised block for free(), aligned to TR_BLOCK_ALIGNMENT and on huge pages if it is
// large. NULL if there is no memory; the caller reports that.
void *tr_host_allocate(size_t bytes);
