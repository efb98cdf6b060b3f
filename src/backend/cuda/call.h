// One step on its way to a queue: its tensors, and the scratch that it borrows.
#pragma once

#include "backend/cuda/queue.h"
#include "core/strides.h"

typedef struct {
    tr_view view; // its slot only says whether it is absent
    char *storage;
    bool is_on_host; // one element of a constant, which only tr_cuda_map takes
} tr_cuda_tensor;

static const tr_cuda_tensor tr_cuda_absent = {.view.slot = TR_NO_SLOT};

enum { TR_CUDA_MOST_LOANS = 48, TR_CUDA_MOST_DETOURS = 4 };

typedef struct {
    tr_queue *queue;
    const char *who;
    const char *obstacle; // why the step was declined
    int loans, detours;
    tr_spare loan[TR_CUDA_MOST_LOANS];
    tr_cuda_tensor detour[TR_CUDA_MOST_DETOURS][2]; // an output, and its stand-in
} tr_cuda_call;

// Queues a step whose operands are `t`, which it may change. It may decline, but only before it
// has written anything that it would read again.
typedef tr_status tr_cuda_step(tr_cuda_call *call, const void *params, tr_cuda_tensor t[]);

void tr_cuda_begin(tr_cuda_call *call, tr_queue *queue, const char *who);
// If `status` is good, fills outputs from their stand-ins. Returns the loans, and the status.
tr_status tr_cuda_end(tr_cuda_call *call, tr_status status);
// Runs a step as a part of another, so that its outputs are complete on return.
tr_status tr_cuda_nested(tr_cuda_call *call, tr_cuda_step *step, const void *params,
                         tr_cuda_tensor t[]);

static inline tr_status tr_cuda_decline(tr_cuda_call *call, const char *obstacle)
{
    call->obstacle = obstacle;
    return TR_CUDA_DECLINED;
}

#define TR_CUDA_LAUNCH(call, launcher, blocks, ...)                                           \
    tr_cuda_check(launcher(tr_cuda_grid_of((call)->queue, blocks), __VA_ARGS__), (call)->who, \
                  "a kernel's launch")

static inline bool tr_cuda_has(const tr_cuda_tensor *t)
{
    return t->view.slot != TR_NO_SLOT;
}

static inline tr_cuda_tensor tr_cuda_seen_as(const tr_cuda_tensor *t, tr_view view)
{
    return (tr_cuda_tensor){view, t->storage, t->is_on_host};
}

// Of element [0, 0, ...]. Not for TR_I4.
char *tr_cuda_address(const tr_cuda_tensor *t);
// `view` with extent 1 wherever it repeats an element, except on the axes in the bit set.
tr_view tr_cuda_distinct(const tr_view *view, unsigned kept);
// Whether the address, and the stride of each axis that is not in the bit set, are multiples.
bool tr_cuda_is_aligned(const tr_cuda_tensor *t, unsigned skipped, int64_t bytes);
void tr_cuda_set_alarm(const tr_cuda_call *call, tr_cuda_alarm *alarm);

// All of these give memory that lasts until tr_cuda_end.
tr_status tr_cuda_take(tr_cuda_call *call, int64_t bytes, void *pointer);
// A dense tensor of this shape. The axes in the bit set `inner` vary fastest.
tr_status tr_cuda_scratch(tr_cuda_call *call, tr_cuda_tensor *t, const tr_view *shape,
                          tr_dtype dtype, unsigned inner);
// Replaces an input by such a copy, which still repeats where it did off the inner axes.
tr_status tr_cuda_stage(tr_cuda_call *call, tr_cuda_tensor *in, tr_dtype dtype, unsigned inner);
// Stages an input as `dtype`, unless that dtype's lane can read it with the same result.
tr_status tr_cuda_read_as(tr_cuda_call *call, tr_cuda_tensor *in, tr_dtype dtype, unsigned inner);
// Replaces an output by such a stand-in.
tr_status tr_cuda_detour(tr_cuda_call *call, tr_cuda_tensor *out, tr_dtype dtype, unsigned inner);
