#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#include "backend/cpu/kernels/product_dots.h"
#include "backend/cpu/kernels/product_small.h"
#include "backend/cpu/kernels/product_tiles.h"

const tr_product_loops TR_KERNEL(product_loops_f32) = {pack, by_panels, by_batch, by_rows,
                                                       by_columns};
