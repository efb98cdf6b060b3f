#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#include "backend/cpu/kernels/resample_loops.h"

const tr_resample_loops TR_KERNEL(resample_loops_f32) = {clear, add_terms};
