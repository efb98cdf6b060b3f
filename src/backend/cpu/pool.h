// The thread pool. The caller works too; workers spin briefly after a job and then sleep.
#pragma once

#include "core/base.h"

// Runs items [begin, end). `scratch` is this thread's own: 64-byte aligned and uninitialised.
typedef void tr_task(const void *context, int64_t begin, int64_t end, void *scratch);

// Runs `task` over ranges that cover [0, items) once, on at most `threads` threads, and returns
// when all are done. Each thread begins with the same contiguous share on every call, so that its
// data stays in its cache, and then helps the others. Callers at once share the pool's thread
// count. Fails, before any item has run, only if there is no memory for the scratch.
tr_status tr_parallel(int64_t items, int threads, size_t scratch_bytes, tr_task *task,
                      const void *context);

// TOPROPE_THREADS, or the processors that affinity and the cgroup's quota allow.
int tr_pool_threads(void);
// Overrides tr_pool_threads, while no job is running.
void tr_pool_set_threads(int threads);

enum { TR_MAX_THREADS = 1024 };
// Refuses a bad TOPROPE_THREADS, which tr_pool_threads cannot do.
tr_status tr_pool_check_setting(void);
