// The checker, as the hooks see it. These take the watch lock, unless they say otherwise.
#pragma once

#include "check/queue.h"
#include "core/keeper.h"
#include "ops/schema.h"

// calls.c. The first two judge work that is about to be queued, and tr_end_use follows the work.
// The caller holds the lock across all that.
tr_use *tr_check_plan(tr_queue *queue, const tr_plan *p, void *const slot_data[]);
tr_use *tr_check_transfer(tr_queue *queue, const tr_transfer *transfer, const char *who);
void tr_end_use(tr_queue *queue, tr_use *use);
void tr_check_workspace(const tr_plan *p, void *workspace, uint64_t bytes, uint64_t needed);

// addresses.c
void tr_check_copy_kind(const tr_transfer *transfer, tr_on_device on_device, bool is_async,
                        const char *who);
bool tr_is_checked_memory(const void *address);
void tr_explain_bounds(const void *data, tr_span span, const char *who, const char *name);
void tr_check_free(const void *address, const char *who, const char *name);
void tr_explain_free(const void *address, const char *maker, const char *who, const char *name);

// limits.c
void tr_check_vendor_limits(const tr_op *op, const tr_plan *p);

// lifetimes.c
extern const tr_handle_keeper tr_checked_handles;
void tr_check_exit(void);
