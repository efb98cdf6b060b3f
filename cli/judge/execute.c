#include "judge/execute.h"

#include "case/data.h"
#include "core/host.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    tr_attempt call;
    pthread_mutex_t *gate;   // held until every caller has been started
    pthread_barrier_t *line; // where they wait for each other; NULL for a lone caller
    pthread_t thread;
} caller;

bool tr_note_status(const tr_attempt *call, const char *where, aclError status)
{
    tr_outcome *outcome = call->outcome;
    if (status != ACL_SUCCESS && outcome->status == ACL_SUCCESS) {
        outcome->status = status;
        outcome->where = where;
        tr_library_message(outcome->message, sizeof outcome->message);
    }
    return status == ACL_SUCCESS;
}

void tr_finish_call(const tr_attempt *call)
{
    call->outcome->has_run = call->outcome->status == ACL_SUCCESS;
    if (call->outcome->has_run)
        tr_note_status(call, "aclrtSynchronizeStream", tr_acl.aclrtSynchronizeStream(call->stream));
}

static bool prepare(const tr_attempt *call, const char *where, aclError status)
{
    call->outcome->is_setback |= status != ACL_SUCCESS && call->outcome->status == ACL_SUCCESS;
    return tr_note_status(call, where, status);
}

static bool copy_windows(const tr_attempt *call, const tr_storage *storage, char *to,
                         const char *from, aclrtMemcpyKind kind)
{
    for (const tr_span *part = storage->window; part < storage->window + storage->windows; part++) {
        size_t bytes = (size_t)(part->end - part->first);
        if (!prepare(call, "aclrtMemcpy",
                     tr_acl.aclrtMemcpy(to + part->first, bytes, from + part->first, bytes, kind)))
            return false;
    }
    return true;
}

static bool upload(tr_attempt *call)
{
    if (!prepare(call, "aclrtSetDevice", tr_acl.aclrtSetDevice(0)) ||
        !prepare(call, "aclrtCreateStream", tr_acl.aclrtCreateStream(&call->stream)))
        return false;
    for (int i = 0; i < call->scene->storages; i++) {
        const tr_storage *storage = &call->scene->storage[i];
        void *block;
        if (!prepare(call, "aclrtMalloc",
                     tr_acl.aclrtMalloc(&block, (size_t)storage->bytes, ACL_MEM_MALLOC_HUGE_FIRST)))
            return false;
        call->device[i] = (char *)block + storage->guard;
        if (!copy_windows(call, storage, block, storage->before, ACL_MEMCPY_HOST_TO_DEVICE))
            return false;
    }
    return true;
}

static void download(const tr_attempt *call)
{
    for (int i = 0; i < call->scene->storages && call->device[i]; i++) {
        const tr_storage *storage = &call->scene->storage[i];
        char *block = call->device[i] - storage->guard;
        call->outcome->after[i] = tr_zeroed((size_t)storage->bytes, 1);
        // A device that has faulted may give nothing back, and then has written nothing.
        if (!copy_windows(call, storage, call->outcome->after[i], block, ACL_MEMCPY_DEVICE_TO_HOST))
            memcpy(call->outcome->after[i], storage->before, (size_t)storage->bytes);
        tr_acl.aclrtFree(block);
    }
    if (call->stream)
        tr_acl.aclrtDestroyStream(call->stream);
}

static void *make_call(void *argument)
{
    static void (*const routes[])(const tr_attempt *) = {tr_call_aclnn, tr_call_direct,
                                                         tr_call_graph};
    caller *self = argument;
    tr_attempt *call = &self->call;
    size_t storages = (size_t)call->scene->storages;
    *call->outcome = (tr_outcome){.after = tr_zeroed(storages, sizeof(char *))};
    call->device = tr_zeroed(storages, sizeof *call->device);
    // Causes that the command's own planning left would pass for the library's.
    tr_take_error();
    bool is_ready = upload(call);
    if (self->line) {
        pthread_mutex_lock(self->gate);
        pthread_mutex_unlock(self->gate);
        pthread_barrier_wait(self->line);
    }
    int64_t start = tr_nanoseconds();
    if (is_ready)
        routes[call->scene->c->route](call);
    call->outcome->seconds = (double)(tr_nanoseconds() - start) * 1e-9;
    if (!self->line)
        tr_enter_stage(TR_STAGE_RUNTIME);
    download(call);
    free(call->device);
    return NULL;
}

// A caller whose thread cannot be started takes its turn afterwards.
static void call_together(caller *callers, int count)
{
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_barrier_t line;
    pthread_mutex_lock(&gate);
    int started = 1;
    for (int i = 0; i < count; i++) {
        callers[i].gate = &gate;
        callers[i].line = &line;
    }
    while (started < count &&
           pthread_create(&callers[started].thread, NULL, make_call, &callers[started]) == 0)
        started++;
    pthread_barrier_init(&line, NULL, (unsigned)started);
    pthread_mutex_unlock(&gate);
    make_call(&callers[0]);
    for (int i = 1; i < started; i++)
        pthread_join(callers[i].thread, NULL);
    pthread_barrier_destroy(&line);
    for (int i = started; i < count; i++) {
        callers[i].line = NULL;
        make_call(&callers[i]);
    }
}

void tr_execute_case(const tr_scene *scene, tr_outcome *outcome)
{
    tr_value value[TR_MAX_PARAMS];
    tr_case_describe(scene->c, value);
    caller callers[TR_MAX_CALLERS];
    int count = (int)tr_max64(scene->c->threads, 1);
    for (int i = 0; i < count; i++)
        callers[i] = (caller){.call = {.scene = scene, .value = value, .outcome = &outcome[i]}};
    tr_enter_stage(TR_STAGE_RUNTIME);
    if (count == 1)
        make_call(&callers[0]);
    else
        call_together(callers, count);
}

void tr_outcome_release(const tr_scene *scene, tr_outcome *outcome)
{
    for (int i = 0; i < scene->storages; i++)
        free(outcome->after[i]);
    free(outcome->after);
    free(outcome->shape);
}

char *tr_output_of(const tr_scene *scene, const tr_outcome *outcome, const tr_operand *operand)
{
    char *dense = tr_zeroed((size_t)operand->bytes, 1);
    if (operand->fits)
        tr_pack(operand->spec,
                outcome->after[operand->storage] + scene->storage[operand->storage].guard, dense);
    return dense;
}

tr_tensor_spec tr_final_spec(const tr_scene *scene, const tr_outcome *outcome,
                             const tr_operand *operand)
{
    tr_tensor_spec spec = *operand->spec;
    const tr_view *said = outcome->shape ? &outcome->shape[operand - scene->operand] : NULL;
    for (int axis = 0; said && axis < said->rank && axis < spec.rank; axis++)
        spec.shape[axis] = tr_max64(tr_min64(spec.shape[axis], said->shape[axis]), 0);
    return spec;
}
