#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#include "backend/cpu/kernels/grid_loops.h"

void TR_KERNEL(grid_chunk_f32)(const tr_job *job, const tr_region *region, void *scratch)
{
    run_chunk(job, region, scratch);
}
