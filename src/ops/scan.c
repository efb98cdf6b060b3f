#include "ops/scan.h"

#include "plan/steps/scan.h"

tr_status tr_plan_cumsum(tr_plan *p, const tr_view *self, int64_t dim, bool exclusive, bool reverse,
                         tr_view *out)
{
    int axis;
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    tr_view result = *self;
    if (result.dtype == TR_BOOL)
        result.dtype = TR_I64;
    TR_TRY(tr_output(p, out, &result, TR_OUT_ANY_DTYPE));
    tr_view from = tr_at_least_1d(self);
    tr_view to = tr_at_least_1d(out);
    if (reverse) {
        from = tr_flip(&from, axis);
        to = tr_flip(&to, axis);
    }
    return tr_scan(p, &to, &from, (tr_scan_params){axis, exclusive});
}

tr_status tr_plan_cumsum_as(tr_plan *p, const tr_view *self, int64_t dim, tr_dtype dtype,
                            tr_view *out)
{
    TR_TRY(tr_check_dtype_attribute(p, dtype, out));
    return tr_plan_cumsum(p, self, dim, false, false, out);
}
