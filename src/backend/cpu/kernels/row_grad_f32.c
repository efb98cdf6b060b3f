#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#define ROW_GRAD_TASK TR_KERNEL(row_grad_f32)

#include "backend/cpu/kernels/row_grad_loops.h"
