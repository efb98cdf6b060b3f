#include "ops/axes.h"

tr_status tr_check_rank(tr_plan *p, const tr_view *view, int least, int most)
{
    if (view->rank >= least && view->rank <= most)
        return TR_OK;
    if (least == most)
        return tr_refuse(p, "%s has rank %d; it must be %d", tr_name(p, view), view->rank, least);
    return tr_refuse(p, "%s has rank %d; allowed: %d to %d", tr_name(p, view), view->rank, least,
                     most);
}

tr_view tr_split_axis(const tr_view *view, int axis, int64_t parts)
{
    int64_t part = view->shape[axis] / parts;
    tr_view split = tr_insert_axis(view, axis, parts);
    split.shape[axis + 1] = part;
    split.stride[axis] = parts > 1 ? part * view->stride[axis] : 0;
    return split;
}
