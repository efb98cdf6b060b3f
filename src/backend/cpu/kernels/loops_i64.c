#define LANE_DTYPE TR_I64
#define LANE_SCALAR int64_t
#define LANE_SIZE 8
#define TR_LANE_INTEGER
#define MAP_LOOPS TR_KERNEL(map_loops_i64)

#include "backend/cpu/kernels/map_loops.h"
