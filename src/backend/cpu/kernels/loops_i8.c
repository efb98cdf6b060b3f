#define LANE_DTYPE TR_I8
#define LANE_SCALAR int8_t
#define LANE_SIZE 1
#define TR_LANE_INTEGER
#define MAP_LOOPS TR_KERNEL(map_loops_i8)

#include "backend/cpu/kernels/map_loops.h"
