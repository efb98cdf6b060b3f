// The host as a device. Work runs in the thread that queues it, so there is never any to wait for.
#include "backend/host.h"

#include "backend/cpu/cpu.h"
#include "backend/cpu/pool.h"
#include "backend/reference/reference.h"
#include "core/diag.h"
#include "core/host.h"
#include "core/settings.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Below this, waking the pool costs more than it saves.
enum { POOL_COPY_BYTES = 128 << 10 };

enum { NO_FAULT, FAULT_IN_USE, FAULT_KEPT };

struct tr_queue {
    atomic_int state; // who may touch `kept`: threads can share a queue
    tr_named_fault kept;
};

struct tr_marker {
    _Atomic int64_t nanoseconds;
};

static tr_status open_host(int *devices)
{
    static bool is_ready; // two back ends share this, and must not undo a tr_cpu_use_isa
    *devices = 1;
    TR_TRY(tr_count_setting("TOPROPE_DEVICES", TR_MAX_DEVICES, devices));
    TR_TRY(tr_pool_check_setting());
    if (!is_ready)
        TR_TRY(tr_cpu_init());
    is_ready = true;
    return TR_OK;
}

static tr_status memory_info(int device, size_t *available, size_t *total)
{
    (void)device;
    tr_host_memory(available, total);
    return TR_OK;
}

static tr_status check_memory(bool was_found, size_t bytes, const char *purpose)
{
    return was_found
               ? TR_OK
               : tr_fail(TR_NO_MEMORY, "host", "no memory for %s of %zu bytes", purpose, bytes);
}

static tr_status allocate(int device, size_t bytes, void **block)
{
    (void)device;
    *block = tr_host_allocate(bytes);
    return check_memory(*block, bytes, "a block");
}

static void release(int device, void *block)
{
    (void)device;
    free(block);
}

static tr_status create_queue(int device, tr_queue **queue)
{
    (void)device;
    *queue = calloc(1, sizeof **queue);
    return check_memory(*queue, sizeof **queue, "a stream");
}

static void destroy_queue(tr_queue *queue)
{
    free(queue);
}

static tr_status wait_queue(tr_queue *queue, int timeout_ms, bool *is_done)
{
    (void)queue, (void)timeout_ms;
    *is_done = true;
    return TR_OK;
}

static bool begin_use(tr_queue *queue, int state)
{
    return queue->state == state &&
           atomic_compare_exchange_strong(&queue->state, &state, FAULT_IN_USE);
}

static bool take_fault(tr_queue *queue, tr_named_fault *fault)
{
    if (!begin_use(queue, FAULT_KEPT))
        return false;
    *fault = queue->kept;
    queue->state = NO_FAULT;
    return true;
}

TR_INLINE tr_status run_with(tr_status (*run)(const tr_job *), tr_queue *queue, tr_job *job,
                             const char *who)
{
    tr_fault fault = {0};
    job->fault = &fault;
    tr_status status = run(job);
    job->fault = NULL;
    if (fault.raised && begin_use(queue, NO_FAULT)) {
        queue->kept.fault = fault;
        snprintf(queue->kept.who, sizeof queue->kept.who, "%s", who);
        queue->state = FAULT_KEPT;
    }
    return status;
}

static tr_status run_cpu(tr_queue *queue, tr_job *job, const tr_plan *p)
{
    return run_with(tr_cpu_run, queue, job, p->name);
}

static tr_status run_reference(tr_queue *queue, tr_job *job, const tr_plan *p)
{
    return run_with(tr_reference_run, queue, job, p->name);
}

static void copy_bytes(char *to, const char *from, size_t bytes)
{
    uintptr_t ahead = (uintptr_t)to - (uintptr_t)from;
    if (bytes >= POOL_COPY_BYTES && ahead >= bytes && -ahead >= bytes)
        tr_cpu_copy_bytes(to, from, bytes);
    else
        memmove(to, from, bytes);
}

static tr_status transfer(tr_queue *queue, const tr_transfer *t)
{
    (void)queue;
    for (size_t row = 0; row < t->rows; row++) {
        if (t->from)
            copy_bytes(t->to + row * t->to_pitch, t->from + row * t->from_pitch, t->width);
        else
            memset(t->to + row * t->to_pitch, t->value, t->width);
    }
    return TR_OK;
}

static tr_status borrow(tr_queue *queue, size_t bytes, tr_spare *loan)
{
    (void)queue;
    return check_memory(tr_spare_borrow(TR_SPARE_TEMPORARIES, bytes, loan), bytes, "temporaries");
}

static void give_back(tr_queue *queue, tr_spare loan)
{
    (void)queue;
    tr_spare_return(TR_SPARE_TEMPORARIES, loan);
}

static tr_status create_marker(int device, tr_marker **marker)
{
    (void)device;
    *marker = calloc(1, sizeof **marker);
    return check_memory(*marker, sizeof **marker, "an event");
}

static void destroy_marker(tr_marker *marker)
{
    free(marker);
}

static tr_status mark(tr_queue *queue, tr_marker *marker)
{
    (void)queue;
    marker->nanoseconds = tr_nanoseconds();
    return TR_OK;
}

static tr_status follow(tr_queue *queue, tr_marker *marker)
{
    (void)queue, (void)marker;
    return TR_OK;
}

static tr_status wait_marker(tr_marker *marker, int timeout_ms, bool *is_done)
{
    (void)marker;
    return wait_queue(NULL, timeout_ms, is_done);
}

static tr_status elapsed(tr_marker *start, tr_marker *end, float *milliseconds)
{
    *milliseconds = (float)((double)(end->nanoseconds - start->nanoseconds) / 1e6);
    return TR_OK;
}

#define HOST_FUNCTIONS                                                                        \
    .reads_host_memory = true, .open = open_host, .memory_info = memory_info,                 \
    .allocate = allocate, .release = release, .reserve = tr_host_reserve,                     \
    .unreserve = tr_host_unreserve, .create_chunk = tr_host_create_chunk,                     \
    .destroy_chunk = tr_host_destroy_chunk, .map = tr_host_map, .unmap = tr_host_unmap,       \
    .create_queue = create_queue, .destroy_queue = destroy_queue, .wait_queue = wait_queue,   \
    .take_fault = take_fault, .transfer = transfer, .borrow = borrow, .give_back = give_back, \
    .create_marker = create_marker, .destroy_marker = destroy_marker, .mark = mark,           \
    .follow = follow, .wait_marker = wait_marker, .elapsed = elapsed

const tr_backend tr_cpu_backend = {.name = "cpu", .run = run_cpu, HOST_FUNCTIONS};
const tr_backend tr_reference_backend = {.name = "reference", .run = run_reference, HOST_FUNCTIONS};
