#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#define JOIN_BAGS TR_KERNEL(join_bags_f32)
#include "backend/cpu/kernels/bag_loops.h"
