#include "ops/copy.h"

#include "plan/steps/map.h"

tr_status tr_plan_cast(tr_plan *p, const tr_view *self, tr_dtype dtype, tr_view *out)
{
    TR_TRY(tr_check_dtype_attribute(p, dtype, out));
    TR_TRY(tr_output(p, out, self, TR_OUT_ANY_DTYPE));
    return tr_assign(p, out, self);
}

tr_status tr_plan_copy(tr_plan *p, const tr_view *from, const tr_view *to)
{
    if (!tr_expands_to(from, to))
        return tr_refuse(p, "%s of shape %s does not broadcast to %s of shape %s", tr_name(p, from),
                         tr_shape_text(from).text, tr_name(p, to), tr_shape_text(to).text);
    return tr_assign(p, to, from);
}
