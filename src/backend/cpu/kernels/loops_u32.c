#define LANE_DTYPE TR_U32
#define LANE_SCALAR uint32_t
#define LANE_SIZE 4
#define TR_LANE_INTEGER
#define MAP_LOOPS TR_KERNEL(map_loops_u32)
#define SCAN_LOOP TR_KERNEL(scan_u32)

#include "backend/cpu/kernels/map_loops.h"
#include "backend/cpu/kernels/scan_loops.h"
