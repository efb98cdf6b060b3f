// A step with its addresses: what a back end is given to run.
#pragma once

#include "plan/step.h"

// Bad data met by a kernel. The kernel touches no stray memory and goes on; the stream keeps the
// first fault for its next synchronise.
typedef struct {
    int raised;
    int kind;             // a tr_fault_kind (backend/fault.h), where 0 is a bad index
    int64_t index, limit; // a bad index was not in [0, limit)
} tr_fault;

typedef struct {
    const tr_step *step;
    char *data[TR_MAX_OPERANDS]; // tr_operand_address of each operand
    tr_fault *fault;
} tr_job;

// Safe from many threads at once.
static inline void tr_raise(tr_fault *fault, int kind, int64_t index, int64_t limit)
{
    if (__atomic_exchange_n(&fault->raised, 1, __ATOMIC_RELAXED))
        return;
    fault->kind = kind;
    fault->index = index;
    fault->limit = limit;
}

static inline void tr_raise_bad_index(tr_fault *fault, int64_t index, int64_t limit)
{
    tr_raise(fault, 0, index, limit);
}
