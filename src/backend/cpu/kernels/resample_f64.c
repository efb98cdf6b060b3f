#define LANE_DTYPE TR_F64
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_FLOAT
#include "backend/cpu/kernels/resample_loops.h"

const tr_resample_loops TR_KERNEL(resample_loops_f64) = {clear, add_terms};
