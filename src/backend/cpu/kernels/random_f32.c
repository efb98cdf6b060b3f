#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#define SHAPE_DRAWS TR_KERNEL(shape_draws_f32)

#include "backend/cpu/kernels/random_loops.h"
