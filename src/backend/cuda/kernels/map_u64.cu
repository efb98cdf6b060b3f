#include <stdint.h>

typedef uint64_t lane;
#define TR_LANE_INTEGER
#include "backend/cuda/kernels/map_loops.cuh"

const tr_cuda_map_kernels tr_cuda_map_u64 = GENERAL_KERNELS;
