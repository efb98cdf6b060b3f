// Each thread keeps a short free list for each kind, and trades batches with a shared one, because
// some clients make handles on one thread and free them on another. Each cell is a malloc block of
// its own, so a leak checker sees a lost handle, and AddressSanitizer is told which are free.
#include "core/recycler.h"

#include "core/diag.h"
#include "core/fork.h"

#include <stdlib.h>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)0)
#endif

enum { BATCH = 32 };

typedef struct {
    tr_cell *first;
    atomic_long count; // changed by the list's owner alone; tr_live_handles reads it
} free_list;

typedef struct cache {
    free_list list[TR_HANDLE_KINDS];
    struct cache *next;
} cache;

TR_FORK_SAFE_MUTEX(shared_mutex, TR_LOCK_RECYCLER)
static cache shared; // and, through `next`, the caches of all threads
static atomic_long made[TR_HANDLE_KINDS];
static atomic_size_t handle_bytes[TR_HANDLE_KINDS];

static _Thread_local cache *own_cache;
static pthread_key_t exit_key;

static const char *const kind_names[TR_HANDLE_KINDS] = {
    [TR_HANDLE_TENSOR] = "aclTensor",           [TR_HANDLE_SCALAR] = "aclScalar",
    [TR_HANDLE_INT_ARRAY] = "aclIntArray",      [TR_HANDLE_FLOAT_ARRAY] = "aclFloatArray",
    [TR_HANDLE_BOOL_ARRAY] = "aclBoolArray",    [TR_HANDLE_TENSOR_LIST] = "aclTensorList",
    [TR_HANDLE_SCALAR_LIST] = "aclScalarList",  [TR_HANDLE_EXECUTOR] = "aclOpExecutor",
    [TR_HANDLE_CONTEXT] = "aclrtContext",       [TR_HANDLE_STREAM] = "aclrtStream",
    [TR_HANDLE_EVENT] = "aclrtEvent",           [TR_HANDLE_MODEL] = "aclmdlRI",
    [TR_HANDLE_PHYSICAL] = "aclrtDrvMemHandle",
};

static long count_of(const free_list *list)
{
    return atomic_load_explicit(&list->count, memory_order_relaxed);
}

static void push(free_list *list, tr_cell *cell)
{
    cell->next = list->first;
    list->first = cell;
    atomic_store_explicit(&list->count, count_of(list) + 1, memory_order_relaxed);
}

static tr_cell *pop(free_list *list)
{
    tr_cell *cell = list->first;
    list->first = cell->next;
    cell->next = NULL; // or a leak checker would take the next handle for reachable
    atomic_store_explicit(&list->count, count_of(list) - 1, memory_order_relaxed);
    return cell;
}

// One of the lists is the shared one.
__attribute__((noinline)) static void move(free_list *from, free_list *to, long most)
{
    pthread_mutex_lock(&shared_mutex);
    for (; most > 0 && from->first; most--)
        push(to, pop(from));
    pthread_mutex_unlock(&shared_mutex);
}

static void close_cache(void *pointer)
{
    cache *own = pointer;
    for (int kind = 0; kind < TR_HANDLE_KINDS; kind++)
        move(&own->list[kind], &shared.list[kind], count_of(&own->list[kind]));
    pthread_mutex_lock(&shared_mutex);
    cache *before = &shared;
    while (before->next != own)
        before = before->next;
    before->next = own->next;
    pthread_mutex_unlock(&shared_mutex);
    free(own);
    own_cache = NULL;
}

__attribute__((constructor)) static void create_exit_key(void)
{
    pthread_key_create(&exit_key, close_cache);
}

// NULL if there is no memory for one.
__attribute__((cold, noinline)) static cache *open_cache(void)
{
    cache *own = calloc(1, sizeof *own);
    if (!own || pthread_setspecific(exit_key, own) != 0) {
        free(own);
        return NULL;
    }
    pthread_mutex_lock(&shared_mutex);
    own->next = shared.next;
    shared.next = own;
    pthread_mutex_unlock(&shared_mutex);
    return own_cache = own;
}

__attribute__((noinline)) static tr_cell *find_cell(tr_handle_kind kind, size_t bytes)
{
    cache *own = own_cache ? own_cache : open_cache();
    if (!own)
        return NULL;
    move(&shared.list[kind], &own->list[kind], BATCH);
    if (own->list[kind].first)
        return pop(&own->list[kind]);

    tr_cell *cell = malloc(sizeof *cell + bytes);
    if (cell) {
        *cell = (tr_cell){0};
        handle_bytes[kind] = bytes;
        made[kind]++;
    }
    return cell;
}

void *tr_new_handle(tr_handle_kind kind, size_t bytes, const char *who)
{
    cache *own = own_cache;
    tr_cell *cell = own && own->list[kind].first ? pop(&own->list[kind]) : find_cell(kind, bytes);
    if (!cell) {
        tr_fail(TR_NO_MEMORY, who, "no memory for an %s", kind_names[kind]);
        return NULL;
    }
    ASAN_UNPOISON_MEMORY_REGION(cell + 1, bytes);
    unsigned serial = atomic_load_explicit(&cell->serial, memory_order_relaxed);
    atomic_store_explicit(&cell->serial, serial + 1, memory_order_relaxed);
    atomic_store_explicit(&cell->magic, TR_LIVE_MAGIC + kind, memory_order_relaxed);
    return cell + 1;
}

void tr_free_handle(tr_handle_kind kind, const void *handle)
{
    tr_cell *cell = tr_cell_of(handle);
    atomic_store_explicit(&cell->magic, 0, memory_order_relaxed);
    ASAN_POISON_MEMORY_REGION(handle, handle_bytes[kind]);

    cache *own = own_cache;
    if (!own && !(own = open_cache())) {
        free_list alone = {0};
        push(&alone, cell);
        move(&alone, &shared.list[kind], 1);
        return;
    }
    push(&own->list[kind], cell);
    if (count_of(&own->list[kind]) > 2L * BATCH)
        move(&own->list[kind], &shared.list[kind], BATCH);
}

int64_t tr_live_handles(tr_handle_kind kind)
{
    pthread_mutex_lock(&shared_mutex);
    int64_t live = made[kind];
    for (const cache *each = &shared; each; each = each->next)
        live -= count_of(&each->list[kind]);
    pthread_mutex_unlock(&shared_mutex);
    return live;
}

void tr_report_handle(tr_handle_kind kind, const void *handle, const char *who, const char *name)
{
    tr_status status = tr_handle_status(kind, handle);
    if (!handle)
        tr_fail(status, who, "%s is null", name);
    else
        tr_fail(status, who, "%s is not a live %s: it was %s, or is something else", name,
                kind_names[kind], kind == TR_HANDLE_EXECUTOR ? "run or destroyed" : "destroyed");
}
