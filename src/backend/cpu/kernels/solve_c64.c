#define LANE_DTYPE TR_C64
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_COMPLEX
#define SUBSTITUTE TR_KERNEL(substitute_c64)
#include "backend/cpu/kernels/solve_loops.h"
