// What the runtime needs from a kind of device. The runtime has checked every argument. A function
// that fails reports the cause itself. All are safe from many threads at once.
#pragma once

#include "backend/job.h"
#include "core/spare.h"
#include "plan/plan.h"

enum {
    TR_MAX_DEVICES = 16,
    TR_PINNED = -1,           // in place of a device: host memory that every device can reach
    TR_CHUNK_BYTES = 2 << 20, // the unit of virtual memory
    TR_FOREVER = -1,          // in place of a timeout
};

// The back end's own objects.
typedef struct tr_queue tr_queue;         // runs work in order, perhaps after the call has returned
typedef struct tr_marker tr_marker;       // a point in a queue's work
typedef struct tr_chunk tr_chunk;         // memory that has no address until it is mapped
typedef struct tr_recording tr_recording; // work in a form that is cheap to queue again

typedef tr_status tr_queuer(tr_queue *queue, const void *context);

// Sets `rows` runs of `width` bytes: to those at `from`, or to `value` if `from` is NULL.
typedef struct {
    char *to;
    const char *from;
    size_t width, rows, to_pitch, from_pitch;
    unsigned char value;
} tr_transfer;

typedef struct {
    tr_fault fault;
    char who[64];
} tr_named_fault;

typedef struct {
    const char *name;
    bool reads_host_memory; // any of it, so that all its devices share one memory
    // Called until it succeeds, and then never again.
    tr_status (*open)(int *devices);

    tr_status (*memory_info)(int device, size_t *available, size_t *total);
    // Aligned to 128 bytes or better.
    tr_status (*allocate)(int device, size_t bytes, void **block);
    // Waits for any queued work that may use the block, as unmap does.
    void (*release)(int device, void *block);

    // Sizes and addresses are multiples of TR_CHUNK_BYTES. A chunk is mapped whole, at one address
    // at a time, and keeps its contents in between.
    tr_status (*reserve)(size_t bytes, size_t alignment, void **address);
    void (*unreserve)(void *address, size_t bytes);
    tr_status (*create_chunk)(int device, size_t bytes, tr_chunk **chunk);
    void (*destroy_chunk)(tr_chunk *chunk);
    tr_status (*map)(tr_chunk *chunk, void *address);
    void (*unmap)(tr_chunk *chunk, void *address);

    tr_status (*create_queue)(int device, tr_queue **queue);
    void (*destroy_queue)(tr_queue *queue); // lets its work finish
    tr_status (*wait_queue)(tr_queue *queue, int timeout_ms, bool *is_done);
    // Removes the first fault that finished work has raised. False if there is none.
    bool (*take_fault)(tr_queue *queue, tr_named_fault *fault);

    // These two are done with their arguments, and with ordinary host memory, when they return.
    // A transfer with no queue has finished by then.
    tr_status (*transfer)(tr_queue *queue, const tr_transfer *transfer);
    // The job is a step of `p`. The plan's constants are in ordinary host memory. Sets job->fault.
    tr_status (*run)(tr_queue *queue, tr_job *job, const tr_plan *p);
    // Device memory for the work that this thread queues between the two calls.
    tr_status (*borrow)(tr_queue *queue, size_t bytes, tr_spare *loan);
    void (*give_back)(tr_queue *queue, tr_spare loan);

    // Both may be NULL. `replay` has the effect of queuer(queue, context), which must be the same
    // work each time. *kept starts as NULL, and is the back end's until it is forgotten.
    tr_status (*replay)(tr_queue *queue, tr_recording **kept, tr_queuer *queuer,
                        const void *context);
    void (*forget)(tr_recording *kept);

    tr_status (*create_marker)(int device, tr_marker **marker);
    void (*destroy_marker)(tr_marker *marker);
    tr_status (*mark)(tr_queue *queue, tr_marker *marker);
    // The rest are for markers that have been placed.
    tr_status (*follow)(tr_queue *queue, tr_marker *marker); // holds later work until it is reached
    tr_status (*wait_marker)(tr_marker *marker, int timeout_ms, bool *is_done);
    tr_status (*elapsed)(tr_marker *start, tr_marker *end, float *milliseconds);
} tr_backend;

// Finds the back end called `name` and readies it; `devices` gets how many it has. Refuses an
// unknown name as a fault of `who`.
tr_status tr_open_backend(const char *name, const char *who, const tr_backend **backend,
                          int *devices);
// The names that tr_open_backend knows; NULL past the end.
const char *tr_backend_name(int index);
