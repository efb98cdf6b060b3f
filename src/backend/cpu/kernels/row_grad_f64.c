#define LANE_DTYPE TR_F64
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_FLOAT
#define ROW_GRAD_TASK TR_KERNEL(row_grad_f64)

#include "backend/cpu/kernels/row_grad_loops.h"
