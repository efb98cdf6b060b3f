// The one way for a step that has no kernel: wait, copy its tensors to the host, run it on the CPU
// and copy its outputs back.
#pragma once

#include "backend/cuda/call.h"

// The address of an operand's slot; NULL if it has none.
char *tr_cuda_storage_of(const tr_job *job, int operand);

tr_status tr_cuda_round_trip(tr_queue *queue, const tr_job *job, const tr_plan *p,
                             const char *obstacle);
