// The body of each evaluate_<class>.c, which first defines `lane`, its TR_LANE_<class>, EVALUATE
// as its function's name, and LANE_FROM and NUMBER_FROM to convert from and to a tr_number.
#include "backend/reference/evaluate.h"

#define lane_of(constant) ((lane)(constant))
#define lane_constant lane_of
#define lane_any(mask) (mask)
#define lane_select(mask, if_true, if_false) ((mask) ? (if_true) : (if_false))
#define lane_equal(a, b) ((a) == (b))
#define lane_is_zero(x) ((x) == 0)
#define lane_fma(a, b, c) (lane_mul(a, b) + (c))
#ifndef TR_LANE_COMPLEX
#define lane_mul(a, b) ((a) * (b))
#define lane_div(a, b) ((a) / (b))
#define lane_min(a, b) ((a) < (b) ? (a) : (b))
#define lane_max(a, b) ((a) > (b) ? (a) : (b))
#endif
#ifdef TR_LANE_INTEGER
#define lane_minimum lane_min
#define lane_maximum lane_max
#endif

#include "math/formulas.h"

tr_number EVALUATE(tr_fn fn, const tr_number *in)
{
#define ROW(name, operands, parameters, domain, cost) TR_IF_##domain([TR_FN_##name] = tr_##name, )
    static lane (*const formula[TR_FN_COUNT])(const lane *) = {TR_FUNCTIONS(ROW)};
    lane x[TR_MAX_INPUTS] = {0};
    for (int i = 0; i < tr_fns[fn].inputs; i++)
        x[i] = LANE_FROM(in[i]);
    lane result = formula[fn](x);
    return NUMBER_FROM(result);
}
