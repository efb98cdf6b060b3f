#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#define ROPE_LOOPS TR_KERNEL(rope_loops_f32)

#include "backend/cpu/kernels/rope_loops.h"
