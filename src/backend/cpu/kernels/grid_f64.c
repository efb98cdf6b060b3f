#define LANE_DTYPE TR_F64
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_FLOAT
#include "backend/cpu/kernels/grid_loops.h"

void TR_KERNEL(grid_chunk_f64)(const tr_job *job, const tr_region *region, void *scratch)
{
    run_chunk(job, region, scratch);
}
