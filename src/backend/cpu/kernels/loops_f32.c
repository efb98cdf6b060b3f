#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT
#define MAP_LOOPS TR_KERNEL(map_loops_f32)
#define SCAN_LOOP TR_KERNEL(scan_f32)

#include "backend/cpu/kernels/map_loops.h"
#include "backend/cpu/kernels/scan_loops.h"
