// Where the runtime tells libtoprope_watch.so what a program does. The library is loaded only under
// `toprope run --check`, `--trace` or `--record`; otherwise each of these costs one branch.
#pragma once

#include "runtime/transfer.h"

// Holds the address at which `toprope run` listens.
#define TR_WATCH_VARIABLE "TOPROPE_WATCH"

typedef struct {
    uint64_t workspace_bytes; // what phase 1 asks for
    // Gives the back end that the devices will have in place of this one.
    tr_status (*wrap)(const tr_backend **backend);
    // Phase 2 is about to launch the plan.
    void (*offered)(const tr_plan *p, void *workspace, uint64_t bytes);
    // These stand in for tr_queue_plan, and for the wrapped back end's transfer.
    tr_status (*queue_plan)(const tr_backend *backend, tr_queue *queue, const tr_plan *p,
                            void *const slot_data[]);
    tr_status (*transfer)(tr_queue *queue, const tr_transfer *transfer, const char *who);
    // A client asks for a transfer, whose bounds have yet to be checked.
    void (*asked)(const tr_transfer *transfer, tr_on_device on_device, bool is_async,
                  const char *who);
    // Whether the address is in or just past memory that the runtime gave out, even if it is freed.
    bool (*knows)(const void *address);
    void (*out_of_bounds)(const void *data, tr_span span, const char *who, const char *name);
    // The client is freeing a live block, or has passed an address that is not one from `maker`.
    void (*freeing)(const void *block, const char *who, const char *name);
    void (*misfreed)(const void *address, const char *maker, const char *who, const char *name);
    // The program holds `bytes` more, or fewer, of device or pinned memory.
    void (*counted)(int64_t bytes, bool is_pinned);
    void (*finish)(void); // at exit, after the client's own destructors
} tr_watcher;

extern const tr_watcher *tr_watching; // NULL if nothing is

// What the library exports.
const tr_watcher *tr_start_watching(const char *address);

// Guards all the watcher's state, and is safe across fork.
void tr_lock_watch(void);
void tr_unlock_watch(void);
