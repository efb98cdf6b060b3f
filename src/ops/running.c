#include "ops/running.h"

#include "ops/arrange.h"

tr_status tr_plan_running_product(tr_plan *p, const tr_view *self, int64_t dim, tr_dtype dtype,
                                  tr_view *out)
{
    int axis;
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    TR_TRY(tr_check_dtype_attribute(p, dtype, out));
    TR_TRY(tr_output(p, out, self, TR_OUT_ANY_DTYPE));
    tr_view from = tr_at_least_1d(self);
    tr_view to = tr_at_least_1d(out);
    TR_TRY(tr_as_dtype(p, &from, dtype, &from));
    return tr_running(p, &to, NULL, &from, (tr_running_params){TR_RUNNING_PRODUCT, axis});
}

tr_status tr_plan_running_extreme(tr_plan *p, tr_running_function function, const tr_view *self,
                                  int64_t dim, tr_view *values, tr_view *places)
{
    int axis;
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    tr_view result = *self;
    TR_TRY(tr_output(p, values, &result, TR_OUT_EXACT));
    result.dtype = TR_I64;
    TR_TRY(tr_output(p, places, &result, TR_OUT_ANY_DTYPE));
    tr_view from = tr_at_least_1d(self);
    tr_view to = tr_at_least_1d(values);
    tr_view found = tr_at_least_1d(places);
    TR_TRY(tr_check_places(p, places, from.shape[axis] - 1));
    return tr_running(p, &to, &found, &from, (tr_running_params){function, axis});
}
