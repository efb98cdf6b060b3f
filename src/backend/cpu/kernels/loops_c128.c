#define LANE_DTYPE TR_C128
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_COMPLEX
#define MAP_LOOPS TR_KERNEL(map_loops_c128)

#include "backend/cpu/kernels/map_loops.h"
