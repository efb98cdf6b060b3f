// Virtual memory: reserved addresses, and the physical chunks that clients map into them.
#pragma once

#include "backend/backend.h"

typedef struct tr_physical tr_physical;

// `bytes` is rounded up to whole chunks. `alignment` is 0 or a power of two.
tr_status tr_reserve(size_t bytes, size_t alignment, void **address, const char *who);
// Refuses while any of it is mapped.
tr_status tr_unreserve(void *address, const char *who);

tr_status tr_create_physical(int device, size_t bytes, tr_physical **physical, const char *who);
// The handle ends here; a chunk that is mapped lasts until it is unmapped.
void tr_destroy_physical(tr_physical *physical);

tr_status tr_map_physical(tr_physical *physical, void *address, size_t bytes, const char *who);
tr_status tr_unmap_physical(void *address, const char *who);
