#include "ops/sort.h"

#include "plan/steps/sort.h"

tr_status tr_plan_argsort(tr_plan *p, const tr_view *self, int64_t dim, bool descending,
                          tr_view *out)
{
    int axis;
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    tr_view result = *self;
    result.dtype = TR_I64;
    TR_TRY(tr_output(p, out, &result, TR_OUT_ANY_DTYPE));
    tr_view from = tr_at_least_1d(self);
    tr_view to = tr_at_least_1d(out);
    return tr_sort(p, &to, &from, (tr_sort_params){axis, descending});
}
