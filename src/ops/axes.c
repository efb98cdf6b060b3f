#include "ops/axes.h"

tr_view tr_split_axis(const tr_view *view, int axis, int64_t parts)
{
    int64_t part = view->shape[axis] / parts;
    tr_view split = tr_insert_axis(view, axis, parts);
    split.shape[axis + 1] = part;
    split.stride[axis] = parts > 1 ? part * view->stride[axis] : 0;
    return split;
}
