// The memory behind every handle that a client holds. A freed handle's memory is only ever reused
// for a handle of the same kind, so a stale one can be recognised instead of crashing. Any thread
// may free a handle; the usual cost is a few instructions, with no lock and no malloc.
#pragma once

#include "acl/acl_base.h"
#include "core/base.h"

#include <stdatomic.h>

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
    TR_HANDLE_KINDS,
} tr_handle_kind;

// Lies just before a handle's own bytes.
typedef struct tr_cell {
    _Alignas(16) struct tr_cell *next; // in a free list
    atomic_uint magic;                 // TR_LIVE_MAGIC + kind, or 0 once freed
    atomic_uint serial;                // tells apart the handles that have had this address
} tr_cell;
enum { TR_LIVE_MAGIC = 0x70B0BE00 };

// Uninitialised bytes, always as many for one kind. Reports the failure when it returns NULL.
void *tr_new_handle(tr_handle_kind kind, size_t bytes, const char *who);
// For a live handle.
void tr_free_handle(tr_handle_kind kind, const void *handle);
// How many are live, for leak tests. Exact while no other thread makes or frees one.
int64_t tr_live_handles(tr_handle_kind kind);

static inline tr_cell *tr_cell_of(const void *handle)
{
    return (tr_cell *)handle - 1;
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
