#define LANE_DTYPE TR_U64
#define LANE_SCALAR uint64_t
#define LANE_SIZE 8
#define TR_LANE_INTEGER
#define EXTREME_LOOPS TR_KERNEL(extremes_u64)

#include "backend/cpu/kernels/reduce_extremes.h"
