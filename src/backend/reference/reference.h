// The back end that judges the others: plain scalar loops over the logical views, in doubles and
// exact integers. It uses no tiling, no threads and none of the CPU kernels.
#pragma once

#include "backend/job.h"

// Runs the job to its end. Fails only for lack of memory.
tr_status tr_reference_run(const tr_job *job);
