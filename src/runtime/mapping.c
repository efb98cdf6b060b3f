// Every static function here runs under the runtime's lock.
#include "runtime/mapping.h"

#include "core/diag.h"
#include "runtime/device.h"
#include "runtime/regions.h"
#include "runtime/watch.h"

#include <stdlib.h>

#define MAX_BYTES ((size_t)1 << 46)

typedef struct reservation {
    struct reservation *next;
    const tr_backend *backend;
    char *address;
    size_t bytes;
    struct mapping *mappings;
} reservation;

// A chunk is destroyed once it has neither a handle nor a mapping.
typedef struct mapping {
    struct mapping *next;
    char *address;
    tr_chunk *chunk;
    tr_physical *physical; // NULL once the client has freed it
} mapping;

struct tr_physical {
    const tr_backend *backend;
    tr_chunk *chunk;
    size_t bytes;
    mapping *mapped;
};

static reservation *reservations;

// The link to the reservation that holds `address`, or else the list's last link.
static reservation **find_reservation(const void *address)
{
    reservation **link = &reservations;
    while (*link && (uintptr_t)address - (uintptr_t)(*link)->address >= (*link)->bytes)
        link = &(*link)->next;
    return link;
}

tr_status tr_reserve(size_t bytes, size_t alignment, void **address, const char *who)
{
    if (bytes == 0 || bytes > MAX_BYTES)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "size is %zu, but must be from 1 to 2^46",
                       bytes);
    if (alignment > MAX_BYTES || (alignment & (alignment - 1)))
        return tr_fail(ACL_ERROR_INVALID_PARAM, who,
                       "alignment is %zu, but must be 0 or a power of two up to 2^46", alignment);
    const tr_backend *backend;
    void *start;
    bytes = (size_t)tr_round_up((int64_t)bytes, TR_CHUNK_BYTES);
    TR_TRY(tr_device_backend(&backend));
    TR_TRY(backend->reserve(bytes, tr_max64((int64_t)alignment, TR_CHUNK_BYTES), &start));
    reservation *made = malloc(sizeof *made);
    if (!made) {
        backend->unreserve(start, bytes);
        return tr_fail(TR_NO_MEMORY, who, "no memory to record a reservation");
    }
    tr_lock_runtime();
    *made = (reservation){reservations, backend, start, bytes, NULL};
    reservations = made;
    tr_unlock_runtime();
    *address = start;
    return TR_OK;
}

static tr_status unreserve(void *address, const char *who)
{
    reservation **link = find_reservation(address);
    reservation *found = *link;
    if (!found || found->address != address) {
        if (tr_watching)
            tr_watching->misfreed(address, "aclrtReserveMemAddress", who, "virPtr");
        return tr_fail(ACL_ERROR_INVALID_PARAM, who,
                       "%p is not a live address from aclrtReserveMemAddress", address);
    }
    if (found->mappings)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "%p is still mapped; call aclrtUnmapMem first",
                       (void *)found->mappings->address);
    *link = found->next;
    found->backend->unreserve(address, found->bytes);
    free(found);
    return TR_OK;
}

tr_status tr_unreserve(void *address, const char *who)
{
    tr_lock_runtime();
    tr_status status = unreserve(address, who);
    tr_unlock_runtime();
    return status;
}

tr_status tr_create_physical(int device, size_t bytes, tr_physical **physical, const char *who)
{
    if (bytes == 0 || bytes % TR_CHUNK_BYTES != 0)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who,
                       "size is %zu, but must be a positive multiple of the granularity, %d", bytes,
                       TR_CHUNK_BYTES);
    const tr_backend *backend;
    tr_chunk *chunk;
    TR_TRY(tr_device_backend(&backend));
    TR_TRY(backend->create_chunk(device, bytes, &chunk));
    *physical = tr_new_handle(TR_HANDLE_PHYSICAL, sizeof **physical, who);
    if (!*physical) {
        backend->destroy_chunk(chunk);
        return TR_NO_MEMORY;
    }
    **physical = (tr_physical){backend, chunk, bytes, NULL};
    return TR_OK;
}

void tr_destroy_physical(tr_physical *physical)
{
    tr_lock_runtime();
    if (physical->mapped)
        physical->mapped->physical = NULL;
    else
        physical->backend->destroy_chunk(physical->chunk);
    tr_unlock_runtime();
    tr_free_handle(TR_HANDLE_PHYSICAL, physical);
}

static tr_status check_place(const reservation *home, const tr_physical *physical, char *address,
                             size_t bytes, const char *who)
{
    if (bytes != physical->bytes)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "size is %zu, but must be the handle's, %zu",
                       bytes, physical->bytes);
    if (physical->mapped)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "handle is already mapped, at %p",
                       (void *)physical->mapped->address);
    if (!home || bytes > home->bytes - (size_t)(address - home->address))
        return tr_fail(ACL_ERROR_INVALID_PARAM, who,
                       "%zu bytes from %p are not inside one aclrtReserveMemAddress range", bytes,
                       (void *)address);
    if ((uintptr_t)address % TR_CHUNK_BYTES != 0)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "%p is not a multiple of the granularity, %d",
                       (void *)address, TR_CHUNK_BYTES);
    return TR_OK;
}

static tr_status map(tr_physical *physical, char *address, size_t bytes, const char *who)
{
    reservation *home = *find_reservation(address);
    TR_TRY(check_place(home, physical, address, bytes, who));
    TR_TRY(tr_add_mapping(address, bytes, home, who));
    mapping *made = malloc(sizeof *made);
    tr_status status = made ? physical->backend->map(physical->chunk, address)
                            : tr_fail(TR_NO_MEMORY, who, "no memory to record a mapping");
    if (!made || status != TR_OK) {
        tr_remove_mapping(address);
        free(made);
        return status;
    }
    *made = (mapping){home->mappings, address, physical->chunk, physical};
    home->mappings = physical->mapped = made;
    return TR_OK;
}

tr_status tr_map_physical(tr_physical *physical, void *address, size_t bytes, const char *who)
{
    tr_lock_runtime();
    tr_status status = map(physical, address, bytes, who);
    tr_unlock_runtime();
    return status;
}

static tr_status unmap(void *address, const char *who)
{
    reservation *home = *find_reservation(address);
    mapping **link = home ? &home->mappings : NULL;
    while (link && *link && (*link)->address != address)
        link = &(*link)->next;
    if (!link || !*link) {
        if (tr_watching)
            tr_watching->misfreed(address, "aclrtMapMem", who, "virPtr");
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "no aclrtMapMem mapping starts at %p",
                       address);
    }

    mapping *found = *link;
    *link = found->next;
    tr_remove_mapping(address);
    home->backend->unmap(found->chunk, address);
    if (found->physical)
        found->physical->mapped = NULL;
    else
        home->backend->destroy_chunk(found->chunk);
    free(found);
    return TR_OK;
}

tr_status tr_unmap_physical(void *address, const char *who)
{
    tr_lock_runtime();
    tr_status status = unmap(address, who);
    tr_unlock_runtime();
    return status;
}
