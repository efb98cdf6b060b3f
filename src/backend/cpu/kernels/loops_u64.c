#define LANE_DTYPE TR_U64
#define LANE_SCALAR uint64_t
#define LANE_SIZE 8
#define TR_LANE_INTEGER
#define MAP_LOOPS TR_KERNEL(map_loops_u64)
#define SCAN_LOOP TR_KERNEL(scan_u64)

#include "backend/cpu/kernels/map_loops.h"
#include "backend/cpu/kernels/scan_loops.h"
