#define LANE_DTYPE TR_I64
#define LANE_SCALAR int64_t
#define LANE_SIZE 8
#define TR_LANE_INTEGER
#define EXTREME_LOOPS TR_KERNEL(extremes_i64)
#define REDUCE_LOOPS TR_KERNEL(reduce_i64)

#include "backend/cpu/kernels/reduce_extremes.h"
#include "backend/cpu/kernels/reduce_loops.h"
