#include <stdint.h>

typedef int64_t lane;
#define TR_LANE_INTEGER
#include "backend/cuda/kernels/map_loops.cuh"

const tr_cuda_map_kernels tr_cuda_map_i64 = GENERAL_KERNELS;
