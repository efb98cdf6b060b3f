#define LANE_DTYPE TR_F64
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_FLOAT
#define SHAPE_DRAWS TR_KERNEL(shape_draws_f64)

#include "backend/cpu/kernels/random_loops.h"
