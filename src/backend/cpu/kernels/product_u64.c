#define LANE_DTYPE TR_U64
#define LANE_SCALAR uint64_t
#define LANE_SIZE 8
#define TR_LANE_INTEGER
#include "backend/cpu/kernels/product_small.h"
#include "backend/cpu/kernels/product_tiles.h"

const tr_product_loops TR_KERNEL(product_loops_u64) = {pack, by_panels, by_batch, by_rows, NULL};
