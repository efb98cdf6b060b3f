#define LANE_DTYPE TR_C128
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_COMPLEX
#define SUBSTITUTE TR_KERNEL(substitute_c128)
#include "backend/cpu/kernels/solve_loops.h"
