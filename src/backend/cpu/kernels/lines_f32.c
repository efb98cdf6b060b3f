#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#define EXTREME_LOOPS TR_KERNEL(extremes_f32)
#define REDUCE_LOOPS TR_KERNEL(reduce_f32)
#define PAIR_LOOPS TR_KERNEL(pairs_f32)
#define ROW_TASK TR_KERNEL(row_f32)

#include "backend/cpu/kernels/reduce_extremes.h"
#include "backend/cpu/kernels/reduce_loops.h"
#include "backend/cpu/kernels/reduce_pairs.h"
#include "backend/cpu/kernels/row_loops.h"
