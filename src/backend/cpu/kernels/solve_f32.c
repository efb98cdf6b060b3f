#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#define SUBSTITUTE TR_KERNEL(substitute_f32)
#include "backend/cpu/kernels/solve_loops.h"
