#include "ops/gradient.h"

#include "plan/steps/map.h"
#include "plan/steps/reduce.h"

tr_status tr_check_shape(tr_plan *p, const tr_view *view, const tr_view *shape)
{
    if (tr_same_shape(view, shape))
        return TR_OK;
    return tr_refuse(p, "%s has shape %s; it must be %s", tr_name(p, view),
                     tr_shape_text(view).text, tr_shape_text(shape).text);
}

tr_status tr_check_expands(tr_plan *p, const tr_view *view, const tr_view *shape)
{
    if (tr_expands_to(view, shape))
        return TR_OK;
    return tr_refuse(p, "%s has shape %s, which does not broadcast to %s", tr_name(p, view),
                     tr_shape_text(view).text, tr_shape_text(shape).text);
}

tr_status tr_sum_to_shape(tr_plan *p, const tr_view *out, const tr_view *in)
{
    unsigned axes = 0;
    for (int axis = 0; axis < in->rank; axis++) {
        int own = axis + out->rank - in->rank;
        if (in->shape[axis] != (own < 0 ? 1 : out->shape[own]))
            axes |= 1U << axis;
    }
    const tr_view wide = tr_expand(out, in);
    const tr_view sums = tr_line_heads(&wide, axes);
    if (!axes)
        return tr_assign(p, &sums, in);
    return tr_reduce(
        p, &sums, in,
        (tr_reduce_params){.reduction = TR_REDUCE_SUM, .axes = axes, .dtype = in->dtype});
}
