typedef double lane;
#define TR_LANE_FLOAT
#define EVALUATE tr_evaluate_real
#define LANE_FROM(number) ((number).re)
#define NUMBER_FROM(x) tr_real(x)

#include "backend/reference/evaluate_lane.h"
