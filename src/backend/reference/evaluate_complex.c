#include "math/complex.h"

#include <complex.h>

typedef double complex lane;
#define TR_LANE_COMPLEX
#define EVALUATE tr_evaluate_complex
#define LANE_FROM(number) __builtin_complex((number).re, (number).im)
#define NUMBER_FROM(x) tr_complex(creal(x), cimag(x))

// C would turn some NaN results into infinities; PyTorch and NumPy do not.
static lane lane_mul(lane a, lane b)
{
    return __builtin_complex(creal(a) * creal(b) - cimag(a) * cimag(b),
                             creal(a) * cimag(b) + cimag(a) * creal(b));
}

static lane lane_div(lane a, lane b)
{
    tr_pair quotient = tr_complex_div((tr_pair){creal(a), cimag(a)}, (tr_pair){creal(b), cimag(b)});
    return __builtin_complex(quotient.re, quotient.im);
}

#include "backend/reference/evaluate_lane.h"
