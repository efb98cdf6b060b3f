#define LANE_DTYPE TR_C64
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_COMPLEX
#define MAP_LOOPS TR_KERNEL(map_loops_c64)

#include "backend/cpu/kernels/map_loops.h"
