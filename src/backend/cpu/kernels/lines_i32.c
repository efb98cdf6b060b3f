#define LANE_DTYPE TR_I32
#define LANE_SCALAR int32_t
#define LANE_SIZE 4
#define TR_LANE_INTEGER
#define EXTREME_LOOPS TR_KERNEL(extremes_i32)

#include "backend/cpu/kernels/reduce_extremes.h"
