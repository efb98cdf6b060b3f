#define LANE_DTYPE TR_F64
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_FLOAT
#include "backend/cpu/kernels/window_folds.h"

void TR_KERNEL(fold_block_f64)(tr_window_cursor *c)
{
    fold_block(c);
}
