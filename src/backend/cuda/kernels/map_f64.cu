typedef double lane;
#define TR_LANE_FLOAT
#include "backend/cuda/kernels/map_loops.cuh"

const tr_cuda_map_kernels tr_cuda_map_f64 = GENERAL_KERNELS;
