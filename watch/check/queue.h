// The checker's streams. Work waits in its queue until a synchronise needs it, so whatever is still
// waiting is exactly what the program cannot know to be done.
#pragma once

#include "watch.h"

typedef struct tr_use tr_use;

typedef struct {
    tr_action *action; // may be NULL
    void *context;
    const tr_use *use; // the client's memory that stays in use until this is done, or NULL
    size_t bytes;      // memory that it holds meanwhile
} tr_deferred;

// A queue has a finite depth, as on a device: past it, the oldest work runs. Takes the lock.
void tr_defer(tr_queue *queue, tr_deferred work);
void tr_finish_queue(tr_queue *queue);
void tr_finish_all_queues(void);
// Whether this process has ever queued any. A child of fork() may have only its parent's.
bool tr_has_queued_work(void);

// Visits the waiting uses that need not be done before work queued now on `queue` begins: all of
// them if that is NULL. Stops when the visitor returns true, and says whether it did.
bool tr_any_unordered(const tr_queue *queue, bool (*visit)(const tr_use *use, void *context),
                      void *context);

// For deferred actions: the real back end's queue, and a failure to return from the next wait.
tr_queue *tr_real_queue(const tr_queue *queue);
void tr_keep_failure(tr_queue *queue, tr_status status);

// Replaces the back end's functions for queues and markers.
void tr_check_queues(tr_backend *backend, const tr_backend *real);
