// Virtual memory on the host. Chunks are private anonymous pages, moved rather than shared: those
// get huge pages, and a child of fork() cannot write into its parent's.
#include "backend/host.h"

#include "core/diag.h"
#include "core/host.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct tr_chunk {
    size_t bytes;
    // Where its pages are while it is unmapped. NULL if it has none yet; MAP_FAILED if they were
    // lost, as they are before Linux 5.7.
    void *parked;
};

static tr_status system_failure(const char *action, size_t bytes)
{
    return tr_fail(TR_NO_MEMORY, "host", "cannot %s %zu bytes: %s", action, bytes, strerror(errno));
}

static void *map_nothing(void *address, size_t bytes, int flags)
{
    return mmap(address, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

tr_status tr_host_reserve(size_t bytes, size_t alignment, void **address)
{
    char *wide = map_nothing(NULL, bytes + alignment, 0);
    if (wide == MAP_FAILED)
        return system_failure("reserve addresses for", bytes);
    size_t lead = -(uintptr_t)wide % alignment;
    if (lead)
        munmap(wide, lead);
    munmap(wide + lead + bytes, alignment - lead);
    *address = wide + lead;
    return TR_OK;
}

void tr_host_unreserve(void *address, size_t bytes)
{
    munmap(address, bytes);
}

tr_status tr_host_create_chunk(int device, size_t bytes, tr_chunk **chunk)
{
    (void)device;
    size_t available;
    size_t total;
    tr_host_memory(&available, &total);
    *chunk = bytes <= total ? malloc(sizeof **chunk) : NULL;
    if (!*chunk)
        return tr_fail(TR_NO_MEMORY, "host", "no memory for a chunk of %zu bytes", bytes);
    **chunk = (tr_chunk){.bytes = bytes};
    return TR_OK;
}

void tr_host_destroy_chunk(tr_chunk *chunk)
{
    if (chunk->parked && chunk->parked != MAP_FAILED)
        munmap(chunk->parked, chunk->bytes);
    free(chunk);
}

tr_status tr_host_map(tr_chunk *chunk, void *address)
{
    size_t bytes = chunk->bytes;
    if (chunk->parked == MAP_FAILED)
        return tr_fail(TR_NO_MEMORY, "host",
                       "this chunk's contents could not be kept when it was unmapped");
    if (chunk->parked ? mremap(chunk->parked, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                               address) == MAP_FAILED
                      : mprotect(address, bytes, PROT_READ | PROT_WRITE) != 0)
        return system_failure("map", bytes);
    chunk->parked = NULL;
    madvise(address, bytes, MADV_HUGEPAGE);
    return TR_OK;
}

void tr_host_unmap(tr_chunk *chunk, void *address)
{
    // MREMAP_DONTUNMAP leaves no hole in the reservation for another thread's mmap to land in.
    size_t bytes = chunk->bytes;
    chunk->parked = mremap(address, bytes, bytes, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL);
    // If this fails the addresses stay accessible, but the runtime refuses them all the same.
    map_nothing(address, bytes, MAP_FIXED);
}
