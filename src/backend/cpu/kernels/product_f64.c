#define LANE_DTYPE TR_F64
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_FLOAT
#include "backend/cpu/kernels/product_dots.h"
#include "backend/cpu/kernels/product_small.h"
#include "backend/cpu/kernels/product_tiles.h"

const tr_product_loops TR_KERNEL(product_loops_f64) = {pack, by_panels, by_batch, by_rows,
                                                       by_columns};
