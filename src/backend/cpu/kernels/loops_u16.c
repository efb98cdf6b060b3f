#define LANE_DTYPE TR_U16
#define LANE_SCALAR uint16_t
#define LANE_SIZE 2
#define TR_LANE_INTEGER
#define MAP_LOOPS TR_KERNEL(map_loops_u16)
#define SCAN_LOOP TR_KERNEL(scan_u16)

#include "backend/cpu/kernels/map_loops.h"
#include "backend/cpu/kernels/scan_loops.h"
