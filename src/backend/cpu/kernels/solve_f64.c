#define LANE_DTYPE TR_F64
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_FLOAT
#define SUBSTITUTE TR_KERNEL(substitute_f64)
#include "backend/cpu/kernels/solve_loops.h"
