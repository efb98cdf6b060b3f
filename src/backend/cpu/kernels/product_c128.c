#define LANE_DTYPE TR_C128
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_COMPLEX
#include "backend/cpu/kernels/product_small.h"
#include "backend/cpu/kernels/product_tiles.h"

const tr_product_loops TR_KERNEL(product_loops_c128) = {pack, by_panels, by_batch, by_rows, NULL};
