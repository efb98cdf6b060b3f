#include <stdint.h>

typedef uint64_t lane;
#define TR_LANE_INTEGER
#define EVALUATE tr_evaluate_unsigned
#define LANE_FROM(number) ((uint64_t)(number).bits)
#define NUMBER_FROM(x) tr_unsigned(x)

#include "backend/reference/evaluate_lane.h"
