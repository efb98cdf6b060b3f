// The memory behind every handle that a client holds. A freed handle's memory is only ever reused
// for a handle of the same kind, so a stale one can be recognised instead of crashing. Any thread
// may free a handle; the usual cost is a few instructions, with no lock and no malloc.
#pragma once

#include "acl/acl_base.h"
#include "core/base.h"

#include <stdatomic.h>

#if defined(__SANITIZE_ADDRESS__)
#include <malloc.h>
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)0)
#endif

typedef enum {
    TR_HANDLE_TENSOR,
    TR_HANDLE_SCALAR,
    TR_HANDLE_INT_ARRAY,
    TR_HANDLE_FLOAT_ARRAY,
    TR_HANDLE_BOOL_ARRAY,
    TR_HANDLE_TENSOR_LIST,
    TR_HANDLE_SCALAR_LIST,
    TR_HANDLE_EXECUTOR,
    // Those above belong to aclnn and those below to the runtime, whose status codes differ.
    TR_HANDLE_CONTEXT,
    TR_HANDLE_STREAM,
    TR_HANDLE_EVENT,
    TR_HANDLE_MODEL,
    TR_HANDLE_PHYSICAL,
    TR_HANDLE_TENSOR_DESC,
    TR_HANDLE_DATA_BUFFER,
    TR_HANDLE_OP_ATTR,
    TR_HANDLE_GRAPH,
    TR_HANDLE_KINDS,
} tr_handle_kind;

// Lies just before a handle's own bytes.
typedef struct tr_cell {
    _Alignas(16) struct tr_cell *next; // in a free list
    atomic_uint magic;                 // TR_LIVE_MAGIC + kind, or 0 once freed
    atomic_uint serial;                // tells apart the handles that have had this address
} tr_cell;
enum { TR_LIVE_MAGIC = 0x70B0BE00 };

// How many are live, for leak tests. Exact while no other thread makes or frees one.
int64_t tr_live_handles(tr_handle_kind kind);

static inline tr_cell *tr_cell_of(const void *handle)
{
    return (tr_cell *)handle - 1;
}

// The free lists are private. They are here so that the two functions after them compile inline.
enum { TR_HANDLE_BATCH = 32 };
typedef struct {
    tr_cell *first;
    atomic_long count; // changed by the list's owner alone; tr_live_handles reads it
} tr_free_list;
extern _Thread_local tr_free_list *tr_own_free_lists; // one for each kind; NULL until needed
tr_cell *tr_find_cell(tr_handle_kind kind, size_t bytes, const char *who);
void tr_return_cell(tr_handle_kind kind, tr_cell *cell);

static inline long tr_cell_count(const tr_free_list *list)
{
    return atomic_load_explicit(&list->count, memory_order_relaxed);
}

static inline void tr_push_cell(tr_free_list *list, tr_cell *cell)
{
    cell->next = list->first;
    list->first = cell;
    atomic_store_explicit(&list->count, tr_cell_count(list) + 1, memory_order_relaxed);
}

static inline tr_cell *tr_pop_cell(tr_free_list *list)
{
    tr_cell *cell = list->first;
    list->first = cell->next;
    cell->next = NULL; // or a leak checker would take the next handle for reachable
    atomic_store_explicit(&list->count, tr_cell_count(list) - 1, memory_order_relaxed);
    return cell;
}

// Uninitialised bytes, always as many for one kind. Reports the failure when it returns NULL.
TR_INLINE void *tr_new_handle(tr_handle_kind kind, size_t bytes, const char *who)
{
    tr_free_list *own = tr_own_free_lists;
    tr_cell *cell =
        own && own[kind].first ? tr_pop_cell(&own[kind]) : tr_find_cell(kind, bytes, who);
    if (!cell)
        return NULL;
    ASAN_UNPOISON_MEMORY_REGION(cell + 1, bytes);
    unsigned serial = atomic_load_explicit(&cell->serial, memory_order_relaxed);
    atomic_store_explicit(&cell->serial, serial + 1, memory_order_relaxed);
    atomic_store_explicit(&cell->magic, TR_LIVE_MAGIC + kind, memory_order_relaxed);
    return cell + 1;
}

// For a live handle.
TR_INLINE void tr_free_handle(tr_handle_kind kind, const void *handle)
{
    tr_cell *cell = tr_cell_of(handle);
    atomic_store_explicit(&cell->magic, 0, memory_order_relaxed);
    ASAN_POISON_MEMORY_REGION(handle, malloc_usable_size(cell) - sizeof *cell);
    tr_free_list *own = tr_own_free_lists;
    if (own && tr_cell_count(&own[kind]) < 2L * TR_HANDLE_BATCH)
        tr_push_cell(&own[kind], cell);
    else
        tr_return_cell(kind, cell);
}

static inline bool tr_is_live(tr_handle_kind kind, const void *handle)
{
    return handle && atomic_load_explicit(&tr_cell_of(handle)->magic, memory_order_relaxed) ==
                         TR_LIVE_MAGIC + kind;
}

// The status for a handle that is not live.
static inline tr_status tr_handle_status(tr_handle_kind kind, const void *handle)
{
    if (kind <= TR_HANDLE_EXECUTOR)
        return handle ? TR_INVALID : TR_NULL_ARGUMENT;
    return handle ? ACL_ERROR_RT_INVALID_HANDLE : ACL_ERROR_INVALID_PARAM;
}

void tr_report_handle(tr_handle_kind kind, const void *handle, const char *who, const char *name)
    __attribute__((cold));

// Refuses argument `name` of `who` if it is null, destroyed or of another kind.
static inline tr_status tr_check_handle(tr_handle_kind kind, const void *handle, const char *who,
                                        const char *name)
{
    if (tr_is_live(kind, handle))
        return TR_OK;
    tr_report_handle(kind, handle, who, name);
    return tr_handle_status(kind, handle);
}
#define TR_REQUIRE_HANDLE(kind, handle) TR_TRY(tr_check_handle(kind, handle, __func__, #handle))
