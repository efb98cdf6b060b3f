#include <math.h>

typedef double lane;
#define TR_LANE_FLOAT
#define EVALUATE tr_evaluate_real
#define LANE_FROM(number) ((number).re)
#define NUMBER_FROM(x) tr_real(x)

#define lane_minimum(a, b) (isnan(a) ? (a) : lane_min(a, b))
#define lane_maximum(a, b) (isnan(a) ? (a) : lane_max(a, b))
#define lane_abs fabs
#define lane_sqrt sqrt
#define lane_sin sin
#define lane_cos cos
#define lane_pow pow
#define lane_exp exp
#define lane_exp_bounded exp
#define lane_expm1 expm1
#define lane_log log
#define lane_log1p_unit log1p
#define lane_tanh tanh
#define lane_normal_cdf(x) (erfc(-M_SQRT1_2 * (x)) / 2)

#include "backend/reference/evaluate_lane.h"
