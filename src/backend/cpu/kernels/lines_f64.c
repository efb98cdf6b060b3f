#define LANE_DTYPE TR_F64
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_FLOAT
#define EXTREME_LOOPS TR_KERNEL(extremes_f64)
#define REDUCE_LOOPS TR_KERNEL(reduce_f64)
#define PAIR_LOOPS TR_KERNEL(pairs_f64)
#define ROW_TASK TR_KERNEL(row_f64)

#include "backend/cpu/kernels/reduce_extremes.h"
#include "backend/cpu/kernels/reduce_loops.h"
#include "backend/cpu/kernels/reduce_pairs.h"
#include "backend/cpu/kernels/row_loops.h"
