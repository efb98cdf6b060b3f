#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#define MEASURE_ACROSS TR_KERNEL(measure_across_f32)
#include "backend/cpu/kernels/distance_across.h"
