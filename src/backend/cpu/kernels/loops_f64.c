#define LANE_DTYPE TR_F64
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_FLOAT
#define MAP_LOOPS TR_KERNEL(map_loops_f64)
#define SCAN_LOOP TR_KERNEL(scan_f64)

#include "backend/cpu/kernels/map_loops.h"
#include "backend/cpu/kernels/scan_loops.h"
