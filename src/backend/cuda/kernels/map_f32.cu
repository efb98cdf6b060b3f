typedef float lane;
#define TR_LANE_FLOAT
#define LANE_IS_F32
#include "backend/cuda/kernels/map_loops.cuh"

const tr_cuda_map_kernels tr_cuda_map_f32 = GENERAL_KERNELS;
