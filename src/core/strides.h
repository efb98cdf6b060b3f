// The strides of a view, with those that lead to no second element put aside: they may be anything.
#pragma once

#include "core/view.h"

// 0 for an axis with no second element.
static inline int64_t tr_bytes_along(const tr_view *view, int axis)
{
    return view->shape[axis] > 1 ? view->stride[axis] * tr_dtype_size(view->dtype) : 0;
}

// How far apart the elements lie, for ordering axes. One that does not move counts as the furthest.
static inline int64_t tr_spacing(const tr_view *view, int axis)
{
    return view->shape[axis] > 1 && view->stride[axis] ? tr_abs64(view->stride[axis]) : INT64_MAX;
}
