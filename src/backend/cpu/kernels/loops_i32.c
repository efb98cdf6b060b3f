#define LANE_DTYPE TR_I32
#define LANE_SCALAR int32_t
#define LANE_SIZE 4
#define TR_LANE_INTEGER
#define MAP_LOOPS TR_KERNEL(map_loops_i32)

#include "backend/cpu/kernels/map_loops.h"
