// Runs many cases in worker processes, so that a crash or a hang costs one case.
#pragma once

#include "judge/judge.h"

typedef struct {
    int64_t count;
    void *context;
    // In a worker: makes case `index`, with its outputs known. If it returns false it has
    // concluded, and there is no case to release.
    bool (*make)(void *context, int64_t index, tr_case *c, tr_result *result);
    // In the caller's process, in any order unless there is one job. False ends the batch.
    bool (*take)(void *context, const tr_result *result);
    bool shows_progress;
} tr_case_batch;

// Returns when no worker is left. Fails if the library cannot be used at all, or if a worker fails
// outside any case.
tr_status tr_run_batch(const tr_settings *settings, const tr_case_batch *batch);

// From now on Ctrl-C and SIGTERM end batches early instead of the process.
void tr_catch_interrupts(void);
bool tr_is_interrupted(void);
// fork, for a child that must not outlive this process. Buffered output is not duplicated.
int tr_fork_child(void);

// peer.c: a second process that holds the device `settings->against`.

// In a worker, before it loads its own library.
tr_status tr_start_peer(const tr_settings *settings, const tr_case_batch *batch);
tr_oracle tr_ask_peer;
void tr_stop_peer(void);
