#include "runtime/regions.h"

#include "acl/acl_base.h"
#include "core/diag.h"
#include "core/fork.h"
#include "runtime/device.h"
#include "runtime/watch.h"

#include <inttypes.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

struct tr_region {
    uintptr_t begin, end;
    const void *reservation; // NULL for a block
    const tr_backend *backend;
    int device;
    atomic_int keepers; // the tree, and each tr_keep_region
};

static pthread_rwlock_t tree_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static void *tree;
static _Atomic uint64_t generation; // how many regions have left the tree
static _Thread_local tr_range_cache own_cache;

static void lock_for_writing(void)
{
    pthread_rwlock_wrlock(&tree_lock);
}

static void unlock(void)
{
    pthread_rwlock_unlock(&tree_lock);
}

// The lock remembers its writer's thread id, which a child does not inherit.
static void renew_lock(void)
{
    unlock();
    tree_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

__attribute__((constructor(TR_LOCK_REGIONS))) static void guard_lock(void)
{
    pthread_atfork(lock_for_writing, unlock, renew_lock);
}

// Regions that share a byte are equal.
static int compare(const void *left, const void *right)
{
    const tr_region *a = left;
    const tr_region *b = right;
    return (a->begin >= b->end) - (a->end <= b->begin);
}

static tr_region *region_at(uintptr_t address)
{
    tr_region key = {.begin = address, .end = address + 1};
    tr_region **found = key.end ? tfind(&key, &tree, compare) : NULL;
    return found ? *found : NULL;
}

static void count(const tr_region *region, int sign)
{
    if (tr_watching)
        tr_watching->counted(sign * (int64_t)(region->end - region->begin),
                             region->device == TR_PINNED);
}

static tr_status add_region(const tr_region *fields, const char *who)
{
    tr_region *region = malloc(sizeof *region);
    if (region) {
        *region = *fields;
        region->keepers = 1;
        lock_for_writing();
        tr_region **node = tsearch(region, &tree, compare);
        bool is_added = node && *node == region;
        unlock();
        if (is_added) {
            count(fields, 1);
            return TR_OK;
        }
        free(region);
        if (node)
            return tr_fail(ACL_ERROR_INVALID_PARAM, who, "the addresses from %p are already in use",
                           (void *)fields->begin);
    }
    return tr_fail(TR_NO_MEMORY, who, "no memory to record an allocation");
}

// Takes the region that starts at `address` out of the tree, if it is of the given sort.
static tr_region *remove_region(const void *address, bool is_mapping, bool is_pinned)
{
    lock_for_writing();
    tr_region *region = region_at((uintptr_t)address);
    if (region && region->begin == (uintptr_t)address &&
        (region->reservation != NULL) == is_mapping && (region->device == TR_PINNED) == is_pinned) {
        tdelete(region, &tree, compare);
        generation++;
    } else {
        region = NULL;
    }
    unlock();
    if (region)
        count(region, -1);
    return region;
}

tr_status tr_allocate(int device, size_t bytes, void **block, const char *who)
{
    if (bytes == 0)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "size is 0, but must be at least 1");
    const tr_backend *backend;
    void *address;
    TR_TRY(tr_device_backend(&backend));
    TR_TRY(backend->allocate(device, bytes, &address));
    tr_region region = {.begin = (uintptr_t)address,
                        .end = (uintptr_t)address + bytes,
                        .backend = backend,
                        .device = device};
    tr_status status = add_region(&region, who);
    if (status == TR_OK)
        *block = address;
    else
        backend->release(device, address);
    return status;
}

tr_status tr_free(void *block, bool is_pinned, const char *who)
{
    const char *maker = is_pinned ? "aclrtMallocHost" : "aclrtMalloc";
    const char *name = is_pinned ? "hostPtr" : "devPtr";
    tr_region *region = remove_region(block, false, is_pinned);
    if (!region) {
        if (tr_watching)
            tr_watching->misfreed(block, maker, who, name);
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "%p is not a live block from %s", block,
                       maker);
    }
    if (tr_watching)
        tr_watching->freeing(block, who, name);
    tr_drop_region(region);
    return TR_OK;
}

tr_status tr_add_mapping(void *address, size_t bytes, const void *reservation, const char *who)
{
    uintptr_t begin = (uintptr_t)address;
    return add_region(
        &(tr_region){.begin = begin, .end = begin + bytes, .reservation = reservation}, who);
}

void tr_remove_mapping(void *address)
{
    free(remove_region(address, true, false));
}

tr_region *tr_keep_region(const void *address)
{
    pthread_rwlock_rdlock(&tree_lock);
    tr_region *region = region_at((uintptr_t)address);
    if (region && !region->reservation)
        region->keepers++;
    else
        region = NULL;
    unlock();
    return region;
}

void tr_drop_region(tr_region *region)
{
    if (--region->keepers > 0)
        return;
    region->backend->release(region->device, (void *)region->begin);
    free(region);
}

static const tr_region *neighbour(const tr_region *region, uintptr_t address)
{
    const tr_region *other = region->reservation ? region_at(address) : NULL;
    return other && other->reservation == region->reservation ? other : NULL;
}

// The known memory around `data`, or else around the span's start, as bytes from `data`. It is
// followed through mapped chunks only as far as the span needs. Empty if there is none.
static tr_span known_around(const void *data, tr_span span)
{
    uintptr_t base = (uintptr_t)data;
    tr_span known = {0, 0};
    pthread_rwlock_rdlock(&tree_lock);
    const tr_region *home = region_at(base);
    if (!home && data)
        home = region_at(base + span.first);
    for (const tr_region *r = home; r; r = neighbour(r, r->begin - 1))
        if ((known.first = (int64_t)(r->begin - base)) <= span.first)
            break;
    for (const tr_region *r = home; r; r = neighbour(r, r->end))
        if ((known.end = (int64_t)(r->end - base)) >= span.end)
            break;
    unlock();
    return known;
}

bool tr_is_known(const void *address)
{
    tr_span known = known_around(address, (tr_span){0, 1});
    return known.first < known.end;
}

tr_range_cache *tr_own_range_cache(void)
{
    tr_range_cache *cache = &own_cache;
    uint64_t now = atomic_load_explicit(&generation, memory_order_acquire);
    if (cache->generation != now)
        *cache = (tr_range_cache){.generation = now};
    return cache;
}

bool tr_look_up_bounds(tr_range_cache *cache, const void *data, tr_span span)
{
    tr_span known = known_around(data, span);
    if (span.first < known.first || span.end > known.end)
        return false;
    unsigned slot = cache->oldest++ % TR_CACHED_RANGES;
    cache->range[slot].begin = (uintptr_t)data + known.first;
    cache->range[slot].bytes = (uintptr_t)(known.end - known.first);
    return true;
}

tr_text tr_bounds_text(const void *data, tr_span span)
{
    tr_span known = known_around(data, span);
    tr_text why;
    if (known.first < known.end)
        snprintf(why.text, sizeof why.text,
                 "needs bytes [%" PRId64 ", %" PRId64 ") from %p, but its allocation has only "
                 "[%" PRId64 ", %" PRId64 ")",
                 span.first, span.end, data, known.first, known.end);
    else
        snprintf(why.text, sizeof why.text,
                 "at %p is not in live memory from aclrtMalloc, aclrtMallocHost or aclrtMapMem",
                 data);
    return why;
}
