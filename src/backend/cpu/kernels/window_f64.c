#define LANE_DTYPE TR_F64
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_FLOAT
#include "backend/cpu/kernels/window_groups.h"
#include "backend/cpu/kernels/window_planes.h"

void TR_KERNEL(fold_block_f64)(tr_window_cursor *c)
{
    if (c->variant == TR_WINDOW_PLANES)
        fold_block_by_planes(c);
    else
        fold_block_by_groups(c);
}
