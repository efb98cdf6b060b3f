// Counts what the product asks of the system, and makes a chosen request fail. The linker sends
// the product's calls here (see ../CMakeLists.txt), which also works under sanitizers and qemu.
#pragma once

#include "core/base.h"

typedef struct {
    int64_t requests;        // for memory, mappings and threads
    int64_t requested_bytes; // in all; freeing does not lower it
    int64_t live_blocks, live_mapped_bytes;
} usage;
usage usage_so_far(void);

// Request number `request`, as usage.requests counts them from 0, will fail. -1 for none.
void fail_request(int64_t request);
