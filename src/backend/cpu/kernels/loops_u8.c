#define LANE_DTYPE TR_U8
#define LANE_SCALAR uint8_t
#define LANE_SIZE 1
#define TR_LANE_INTEGER
#define MAP_LOOPS TR_KERNEL(map_loops_u8)
#define SCAN_LOOP TR_KERNEL(scan_u8)

#include "backend/cpu/kernels/map_loops.h"
#include "backend/cpu/kernels/scan_loops.h"
