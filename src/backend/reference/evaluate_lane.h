// The body of each evaluate_<class>.c, which first defines `lane`, its TR_LANE_<class>, EVALUATE
// as its function's name, and LANE_FROM and NUMBER_FROM to convert from and to a tr_number.
#include "backend/reference/evaluate.h"
#include "math/scalar_lane.h"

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
