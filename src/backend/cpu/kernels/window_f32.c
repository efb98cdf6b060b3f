#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#include "backend/cpu/kernels/window_folds.h"

void TR_KERNEL(fold_block_f32)(tr_window_cursor *c)
{
    fold_block(c);
}
