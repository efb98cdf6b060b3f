#include <stdint.h>

typedef int64_t lane;
#define TR_LANE_INTEGER
#define EVALUATE tr_evaluate_signed
#define LANE_FROM(number) ((number).bits)
#define NUMBER_FROM(x) tr_integer(x)

#include "backend/reference/evaluate_lane.h"
