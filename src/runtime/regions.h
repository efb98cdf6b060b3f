// The memory that the runtime has handed out, by address.
#pragma once

#include "backend/backend.h"

// Clients' device memory and pinned memory. `device` may be TR_PINNED.
tr_status tr_allocate(int device, size_t bytes, void **block, const char *who);
// Refuses anything but the start of a live block of the right sort.
tr_status tr_free(void *block, bool is_pinned, const char *who);

// A mapped chunk. Chunks of one reservation that touch count as one piece of memory.
tr_status tr_add_mapping(void *address, size_t bytes, const void *reservation, const char *who);
void tr_remove_mapping(void *address);

bool tr_is_known(const void *address);

// Keeps the memory of the block that holds `address` until tr_drop_region, even if the client frees
// it. NULL if the address is in no block: a mapped chunk cannot be kept.
typedef struct tr_region tr_region;
tr_region *tr_keep_region(const void *address);
void tr_drop_region(tr_region *region);

// Pieces of known memory that this thread has used lately, so that most checks take no lock.
enum { TR_CACHED_RANGES = 8 };
typedef struct {
    struct {
        uintptr_t begin, bytes;
    } range[TR_CACHED_RANGES];
    uint64_t generation;
    unsigned oldest;
} tr_range_cache;

// Good until the caller returns to the client.
tr_range_cache *tr_own_range_cache(void);

bool tr_look_up_bounds(tr_range_cache *cache, const void *data, tr_span span);

// Whether the bytes `span` from `data`, of which there are some, are inside one piece of known
// memory: the piece that holds `data`, if one does.
static inline bool tr_in_bounds(tr_range_cache *cache, const void *data, tr_span span)
{
    for (int i = 0; i < TR_CACHED_RANGES; i++) {
        uintptr_t before = (uintptr_t)data - cache->range[i].begin;
        uintptr_t bytes = cache->range[i].bytes;
        if (before < bytes && span.first >= -(int64_t)before &&
            span.end <= (int64_t)(bytes - before))
            return true;
    }
    return tr_look_up_bounds(cache, data, span);
}

// Why tr_in_bounds said no, to follow an argument's name.
tr_text tr_bounds_text(const void *data, tr_span span);
