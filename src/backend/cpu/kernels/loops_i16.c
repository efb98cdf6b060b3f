#define LANE_DTYPE TR_I16
#define LANE_SCALAR int16_t
#define LANE_SIZE 2
#define TR_LANE_INTEGER
#define MAP_LOOPS TR_KERNEL(map_loops_i16)

#include "backend/cpu/kernels/map_loops.h"
