// The tuned back end for the host's processors.
#pragma once

#include "backend/job.h"

// Picks the instruction set, from TOPROPE_ISA or else the best that this processor has. Refuses a
// name that is unknown or cannot run here. Call it before tr_cpu_run.
tr_status tr_cpu_init(void);
// Picks an instruction set by name, with the same refusals, while no job is running.
tr_status tr_cpu_use_isa(const char *name);
const char *tr_cpu_isa(void);
// The instruction sets that can run here, best last; NULL past the end.
const char *tr_cpu_isa_name(int index);

// Overrides the size of the last-level cache, which decides when outputs are streamed, while no job
// is running. It lets tests reach that code with small tensors.
void tr_cpu_assume_cache(int64_t bytes);

// Runs the job to its end. Fails only for lack of memory.
tr_status tr_cpu_run(const tr_job *job);

// memcpy on the pool, for ranges that do not overlap.
void tr_cpu_copy_bytes(void *to, const void *from, size_t bytes);
