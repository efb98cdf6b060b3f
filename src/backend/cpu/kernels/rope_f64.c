#define LANE_DTYPE TR_F64
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_FLOAT
#define ROPE_LOOPS TR_KERNEL(rope_loops_f64)

#include "backend/cpu/kernels/rope_loops.h"
