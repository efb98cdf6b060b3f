// As evaluate_real.c, for the formulas that say where a compute type of f32 rounds.
typedef double lane;
#define TR_LANE_FLOAT
#define lane_rounded(x) ((lane)(float)(x))
#define EVALUATE tr_evaluate_single
#define LANE_FROM(number) ((number).re)
#define NUMBER_FROM(x) tr_real(x)

#include "backend/reference/evaluate_lane.h"
