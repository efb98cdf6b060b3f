// The one way to run a plan. aclnn executors, single operators, graphs and tools all come here.
//
// `slot_data` gives each argument slot its storage address for this run; its other entries are not
// read. If it is NULL, the addresses are the slots' own `data`. The plan is not changed, so threads
// can share it, and it may be released as soon as the call returns. A plan that is refused writes
// nothing. One with counted outputs (plan/counted.h) waits for its steps, and keeps their count.
#pragma once

#include "backend/backend.h"
#include "plan/plan.h"

// Queues the plan on a client's stream, or records it if the stream is capturing. Refuses a view
// that is not inside memory the runtime knows. Bad data is reported by the next synchronise.
tr_status tr_launch(const tr_plan *p, void *const slot_data[], aclrtStream stream);

// Runs the plan to its end on any memory that the back end can reach, with no device, stream or
// check of bounds. Bad data gives TR_BAD_DATA at once. For tools; see tr_open_backend.
tr_status tr_run_plan(const tr_backend *backend, const tr_plan *p, void *const slot_data[]);

// What both do in the end: provides temporaries and private copies of overlapped inputs, then
// queues the steps.
tr_status tr_queue_plan(const tr_backend *backend, tr_queue *queue, const tr_plan *p,
                        void *const slot_data[]);

// The same for a client's stream, where a watcher may be looking.
tr_status tr_issue_plan(const tr_backend *backend, tr_queue *queue, const tr_plan *p,
                        void *const slot_data[]);

// As "self f32[2,3] other f32[3] out f32[2,3]", cut short if need be.
void tr_describe_arguments(const tr_plan *p, char *text, size_t room);

// Whether a launch touches any of a slot's bytes.
static inline bool tr_is_used(const tr_slot *slot)
{
    return (slot->is_read || slot->is_written) && slot->span.first < slot->span.end;
}

static inline void *tr_slot_address(const tr_plan *p, void *const slot_data[], int slot)
{
    bool is_given = slot_data && p->slot[slot]->kind == TR_SLOT_ARGUMENT;
    return is_given ? slot_data[slot] : p->slot[slot]->data;
}
