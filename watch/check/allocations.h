// The checker's memory. The program's addresses of device memory allow no access; the data lies
// elsewhere, in a backing. A freed block keeps its addresses for a long while, to be recognised.
#pragma once

#include "check/stack.h"

#include <unistd.h>

typedef enum { TR_DEVICE_MEMORY, TR_PINNED_MEMORY, TR_RESERVED_MEMORY } tr_allocation_kind;

typedef struct tr_allocation {
    tr_allocation_kind kind;
    char *begin, *backing;
    size_t bytes;
    uint64_t *written; // a bit for each byte; NULL for pinned or retired memory
    int *guards;       // of live pinned memory: for each page, how many queued writes shut it
    bool is_freed;
    int process; // that made it; a child of fork() has not leaked it
    tr_site made, freed;
    struct tr_allocation *next; // among the retired
} tr_allocation;

static inline size_t tr_page_down(size_t bytes)
{
    return bytes & -(size_t)getpagesize();
}

static inline size_t tr_page_up(size_t bytes)
{
    return tr_page_down(bytes + getpagesize() - 1);
}

// For device memory the caller sets `backing`. NULL, and reported, if there are no addresses left.
tr_allocation *tr_new_allocation(tr_allocation_kind kind, size_t bytes, size_t alignment,
                                 const char *who);
// Once nothing needs the block's data. The caller disposes of a backing that it set.
void tr_retire_allocation(tr_allocation *block);

// The block, live or freed, that holds the address or ends just before it. NULL for host memory.
tr_allocation *tr_allocation_at(const void *address);
// Where the data of an address is.
char *tr_backing_of(const void *address);
void tr_each_allocation(void (*visit)(const tr_allocation *block));
