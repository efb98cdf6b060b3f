#define LANE_DTYPE TR_F64
#define LANE_SCALAR double
#define LANE_SIZE 8
#define TR_LANE_FLOAT
#include "backend/cpu/kernels/resample_across.h"
#include "backend/cpu/kernels/resample_along.h"

tr_resample_loop *const TR_KERNEL(resample_loops_f64)[] = {[TR_RESAMPLE_ACROSS] = run_across,
                                                           [TR_RESAMPLE_GATHERED] = run_gathered,
                                                           [TR_RESAMPLE_ALONG] = run_along};
