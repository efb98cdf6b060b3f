#include "check/allocations.h"

#include "check/pinned.h"
#include "core/diag.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// How much freed memory is remembered.
enum { MOST_RETIRED = 16384 };
#define MOST_RETIRED_BYTES ((size_t)1 << 40)

static void *tree;
static tr_allocation *oldest_retired, *newest_retired;
static size_t retired, retired_bytes;

// With a page to spare, so that an overrun is not taken for the next block.
static size_t extent_of(const tr_allocation *block)
{
    return tr_page_up(block->bytes) + getpagesize();
}

static size_t bitmap_bytes(const tr_allocation *block)
{
    return block->bytes / 8 + sizeof *block->written;
}

static int compare_address(const void *address, const void *block)
{
    const tr_allocation *b = block;
    return ((uintptr_t)address >= (uintptr_t)b->begin + extent_of(b)) -
           ((uintptr_t)address < (uintptr_t)b->begin);
}

static int compare(const void *left, const void *right)
{
    return compare_address(((const tr_allocation *)left)->begin, right);
}

static void *map_private(void *address, size_t bytes, int protection)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0);
    void *mapped = mmap(address, bytes, protection, flags, -1, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

// Neighbours with no hole between them count as one of the mappings that Linux allows a process.
static char *reserve_aligned(size_t bytes, size_t alignment)
{
    size_t slack = alignment - getpagesize();
    char *wide = map_private(NULL, bytes + slack, PROT_NONE);
    if (!wide || !slack)
        return wide;
    size_t lead = -(uintptr_t)wide % alignment;
    munmap(wide, lead);
    munmap(wide + lead + bytes, slack - lead);
    return wide + lead;
}

static void drop_data(tr_allocation *block)
{
    if (block->kind == TR_PINNED_MEMORY)
        tr_unmap_pinned(block);
    if (block->kind == TR_DEVICE_MEMORY)
        free(block->written);
    else if (block->written)
        munmap(block->written, bitmap_bytes(block));
    block->backing = NULL;
    block->written = NULL;
}

static void forget(tr_allocation *block)
{
    if (block->begin) {
        tdelete(block, &tree, compare);
        munmap(block->begin, extent_of(block));
    }
    free(block);
}

static bool provide(tr_allocation *block, size_t alignment)
{
    if (block->bytes > INT64_MAX / 2) {
        errno = ENOMEM;
        return false;
    }
    block->begin = reserve_aligned(extent_of(block), tr_page_up(alignment));
    if (!block->begin || !tsearch(block, &tree, compare))
        return false;
    if (block->kind == TR_PINNED_MEMORY)
        return tr_map_pinned(block);
    block->written = block->kind == TR_DEVICE_MEMORY // a reservation may far exceed the machine
                         ? calloc(bitmap_bytes(block), 1)
                         : map_private(NULL, bitmap_bytes(block), PROT_READ | PROT_WRITE);
    return block->written;
}

tr_allocation *tr_new_allocation(tr_allocation_kind kind, size_t bytes, size_t alignment,
                                 const char *who)
{
    tr_allocation *block = tr_zeroed(1, sizeof *block);
    *block = (tr_allocation){.kind = kind, .bytes = bytes, .process = getpid()};
    tr_take_site(&block->made, who, TR_STACK_DEPTH);
    if (provide(block, alignment))
        return block;
    tr_fail(TR_NO_MEMORY, who, "no memory for a checked block of %zu bytes: %s", bytes,
            strerror(errno));
    drop_data(block);
    forget(block);
    return NULL;
}

void tr_retire_allocation(tr_allocation *block)
{
    drop_data(block);
    map_private(block->begin, extent_of(block), PROT_NONE);
    block->is_freed = true;
    *(oldest_retired ? &newest_retired->next : &oldest_retired) = block;
    newest_retired = block;
    retired++;
    retired_bytes += block->bytes;
    while (oldest_retired && (retired > MOST_RETIRED || retired_bytes > MOST_RETIRED_BYTES)) {
        tr_allocation *oldest = oldest_retired;
        oldest_retired = oldest->next;
        retired--;
        retired_bytes -= oldest->bytes;
        forget(oldest);
    }
}

tr_allocation *tr_allocation_at(const void *address)
{
    tr_allocation **found = tfind(address, &tree, compare_address);
    return found ? *found : NULL;
}

char *tr_backing_of(const void *address)
{
    const tr_allocation *block = tr_allocation_at(address);
    return block ? block->backing + ((const char *)address - block->begin) : (char *)address;
}

static void visit_node(const void *node, VISIT order, void *visit)
{
    if (order == postorder || order == leaf)
        ((void (*)(const tr_allocation *))visit)(*(tr_allocation *const *)node);
}

void tr_each_allocation(void (*visit)(const tr_allocation *block))
{
    twalk_r(tree, visit_node, visit);
}
