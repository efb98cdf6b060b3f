// Each thread keeps a short free list for each kind, and trades batches with a shared one, because
// some clients make handles on one thread and free them on another. Each cell is a malloc block of
// its own, so a leak checker sees a lost handle, and AddressSanitizer is told which are free.
#include "core/recycler.h"

#include "core/diag.h"
#include "core/fork.h"
#include "core/keeper.h"

#include <stdlib.h>

typedef struct cache {
    tr_free_list list[TR_HANDLE_KINDS];
    struct cache *next;
} cache;

TR_FORK_SAFE_MUTEX(shared_mutex, TR_LOCK_RECYCLER)
static cache shared; // and, through `next`, the caches of all threads
static atomic_long made[TR_HANDLE_KINDS];

_Thread_local tr_free_list *tr_own_free_lists;
static pthread_key_t exit_key;

// With a keeper no thread gets free lists, so every handle comes and goes through it.
const tr_handle_keeper *tr_keeper;

static const char *const kind_names[TR_HANDLE_KINDS] = {
    [TR_HANDLE_TENSOR] = "aclTensor",           [TR_HANDLE_SCALAR] = "aclScalar",
    [TR_HANDLE_INT_ARRAY] = "aclIntArray",      [TR_HANDLE_FLOAT_ARRAY] = "aclFloatArray",
    [TR_HANDLE_BOOL_ARRAY] = "aclBoolArray",    [TR_HANDLE_TENSOR_LIST] = "aclTensorList",
    [TR_HANDLE_SCALAR_LIST] = "aclScalarList",  [TR_HANDLE_EXECUTOR] = "aclOpExecutor",
    [TR_HANDLE_CONTEXT] = "aclrtContext",       [TR_HANDLE_STREAM] = "aclrtStream",
    [TR_HANDLE_EVENT] = "aclrtEvent",           [TR_HANDLE_MODEL] = "aclmdlRI",
    [TR_HANDLE_PHYSICAL] = "aclrtDrvMemHandle", [TR_HANDLE_TENSOR_DESC] = "aclTensorDesc",
    [TR_HANDLE_DATA_BUFFER] = "aclDataBuffer",  [TR_HANDLE_OP_ATTR] = "aclopAttr",
    [TR_HANDLE_GRAPH] = "toprope_graph",
};

const char *tr_handle_type_name(tr_handle_kind kind)
{
    return kind_names[kind];
}

// One of the lists is the shared one.
static void move(tr_free_list *from, tr_free_list *to, long most)
{
    pthread_mutex_lock(&shared_mutex);
    for (; most > 0 && from->first; most--)
        tr_push_cell(to, tr_pop_cell(from));
    pthread_mutex_unlock(&shared_mutex);
}

static void close_cache(void *pointer)
{
    cache *own = pointer;
    for (int kind = 0; kind < TR_HANDLE_KINDS; kind++)
        move(&own->list[kind], &shared.list[kind], tr_cell_count(&own->list[kind]));
    pthread_mutex_lock(&shared_mutex);
    cache *before = &shared;
    while (before->next != own)
        before = before->next;
    before->next = own->next;
    pthread_mutex_unlock(&shared_mutex);
    free(own);
    tr_own_free_lists = NULL;
}

__attribute__((constructor)) static void create_exit_key(void)
{
    pthread_key_create(&exit_key, close_cache);
}

// This thread's lists, or NULL if there is no memory for them.
static tr_free_list *open_lists(void)
{
    if (tr_own_free_lists)
        return tr_own_free_lists;
    cache *own = calloc(1, sizeof *own);
    if (!own || pthread_setspecific(exit_key, own) != 0) {
        free(own);
        return NULL;
    }
    pthread_mutex_lock(&shared_mutex);
    own->next = shared.next;
    shared.next = own;
    pthread_mutex_unlock(&shared_mutex);
    return tr_own_free_lists = own->list;
}

tr_cell *tr_find_cell(tr_handle_kind kind, size_t bytes, const char *who)
{
    if (tr_keeper)
        return tr_keeper->take(kind, bytes, who);
    tr_free_list *own = open_lists();
    if (own) {
        move(&shared.list[kind], &own[kind], TR_HANDLE_BATCH);
        if (own[kind].first)
            return tr_pop_cell(&own[kind]);
    }
    tr_cell *cell = own ? malloc(sizeof *cell + bytes) : NULL;
    if (!cell) {
        tr_fail(TR_NO_MEMORY, who, "no memory for a new %s", kind_names[kind]);
        return NULL;
    }
    *cell = (tr_cell){0};
    made[kind]++;
    return cell;
}

void tr_return_cell(tr_handle_kind kind, tr_cell *cell)
{
    if (tr_keeper) {
        tr_keeper->give_back(cell);
        return;
    }
    tr_free_list alone = {0};
    tr_free_list *own = open_lists();
    tr_free_list *list = own ? &own[kind] : &alone;
    tr_push_cell(list, cell);
    move(list, &shared.list[kind], TR_HANDLE_BATCH);
}

int64_t tr_live_handles(tr_handle_kind kind)
{
    pthread_mutex_lock(&shared_mutex);
    int64_t live = made[kind];
    for (const cache *each = &shared; each; each = each->next)
        live -= tr_cell_count(&each->list[kind]);
    pthread_mutex_unlock(&shared_mutex);
    return live;
}

void tr_report_handle(tr_handle_kind kind, const void *handle, const char *who, const char *name)
{
    tr_status status = tr_handle_status(kind, handle);
    if (handle && tr_keeper)
        tr_keeper->refused(kind, handle, who, name);
    if (!handle)
        tr_fail(status, who, "%s is null", name);
    else
        tr_fail(status, who, "%s is not a live %s: it was %s, or is something else", name,
                kind_names[kind], kind == TR_HANDLE_EXECUTOR ? "run or destroyed" : "destroyed");
}
