#include "check/allocations.h"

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

static size_t page_up(size_t bytes)
{
    return (bytes + getpagesize() - 1) & -(size_t)getpagesize();
}

static size_t page_down(size_t bytes)
{
    return bytes & -(size_t)getpagesize();
}

// With a page to spare, so that an overrun is not taken for the next block.
static size_t extent_of(const tr_allocation *block)
{
    return page_up(block->bytes) + getpagesize();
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

static char *reserve_aligned(size_t bytes, size_t alignment)
{
    char *wide = map_private(NULL, bytes + alignment, PROT_NONE);
    if (!wide)
        return NULL;
    size_t lead = -(uintptr_t)wide % alignment;
    munmap(wide, lead);
    munmap(wide + lead + bytes, alignment - lead);
    return wide + lead;
}

static bool map_twice(tr_allocation *block)
{
    size_t bytes = page_up(block->bytes);
    char *backing = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (backing == MAP_FAILED)
        return false;
    block->backing = backing;
    return mremap(backing, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, block->begin) != MAP_FAILED;
}

static void drop_data(tr_allocation *block)
{
    if (block->kind == TR_PINNED_MEMORY && block->backing)
        munmap(block->backing, page_up(block->bytes));
    if (block->written)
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
    block->begin = reserve_aligned(extent_of(block), page_up(alignment));
    if (!block->begin || !tsearch(block, &tree, compare))
        return false;
    if (block->kind == TR_PINNED_MEMORY)
        return map_twice(block);
    block->written = map_private(NULL, bitmap_bytes(block), PROT_READ | PROT_WRITE);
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

// A page that also holds other data stays open, because a system call on that data would fail. The
// exception is a small result, which would otherwise never be guarded.
void tr_shut_pages(const tr_allocation *block, const char *first, const char *end)
{
    uintptr_t low = page_up((uintptr_t)first);
    bool is_to_end = end == block->begin + block->bytes;
    uintptr_t high = is_to_end ? page_up((uintptr_t)end) : page_down((uintptr_t)end);
    if (low >= high) {
        low = page_down((uintptr_t)first);
        high = page_up((uintptr_t)end);
    }
    mprotect((void *)low, high - low, PROT_NONE);
}

void tr_open_pages(const char *first, const char *end)
{
    uintptr_t low = page_down((uintptr_t)first);
    mprotect((void *)low, page_up((uintptr_t)end) - low, PROT_READ | PROT_WRITE);
}
