#define LANE_DTYPE TR_F64
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_FLOAT
#define JOIN_BAGS TR_KERNEL(join_bags_f64)
#include "backend/cpu/kernels/bag_loops.h"
