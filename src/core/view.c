#include "core/view.h"

#include <inttypes.h>
#include <stdio.h>

bool tr_checked_count(const tr_view *view, int64_t *count)
{
    int64_t product = 1;
    bool is_empty = false;
    for (int axis = 0; axis < view->rank; axis++) {
        int64_t extent = view->shape[axis];
        is_empty |= extent == 0;
        if (extent < 0 || __builtin_mul_overflow(product, extent ? extent : 1, &product))
            return false;
    }
    *count = is_empty ? 0 : product;
    return true;
}

bool tr_checked_span(const tr_view *view, tr_span *span)
{
    int64_t first = view->offset;
    int64_t last = view->offset;
    bool overflows = false;
    for (int axis = 0; axis < view->rank; axis++) {
        if (view->shape[axis] == 0) {
            *span = (tr_span){0, 0};
            return true;
        }
        int64_t reach;
        overflows |= __builtin_mul_overflow(view->shape[axis] - 1, view->stride[axis], &reach);
        overflows |= __builtin_add_overflow(first, tr_min64(reach, 0), &first);
        overflows |= __builtin_add_overflow(last, tr_max64(reach, 0), &last);
    }
    if (view->dtype == TR_I4) {
        first >>= 1;
        last >>= 1;
    }
    int64_t size = tr_dtype_size(view->dtype);
    int64_t length;
    return !(overflows || __builtin_add_overflow(last, 1, &last) ||
             __builtin_mul_overflow(first, size, &span->first) ||
             __builtin_mul_overflow(last, size, &span->end) ||
             __builtin_sub_overflow(span->end, span->first, &length));
}

bool tr_same_shape(const tr_view *a, const tr_view *b)
{
    if (a->rank != b->rank)
        return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] != b->shape[axis])
            return false;
    return true;
}

bool tr_is_dense(const tr_view *view)
{
    int64_t step = 1;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        if (view->shape[axis] > 1 && view->stride[axis] != step)
            return tr_count(view) == 0;
        step *= view->shape[axis];
    }
    return true;
}

void tr_make_dense(tr_view *view)
{
    // Unsigned, since a shape is checked only after it has its strides.
    uint64_t step = 1;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        view->stride[axis] = (int64_t)step;
        step *= (uint64_t)view->shape[axis];
    }
    view->offset = 0;
}

tr_text tr_shape_text(const tr_view *view)
{
    tr_text shape = {"["};
    size_t length = 1;
    for (int axis = 0; axis < view->rank; axis++)
        length += (size_t)snprintf(shape.text + length, sizeof shape.text - length, "%s%" PRId64,
                                   axis ? "," : "", view->shape[axis]);
    shape.text[length] = ']';
    return shape;
}

bool tr_broadcast_shape(tr_view *shape, const tr_view *view)
{
    while (shape->rank < view->rank)
        *shape = tr_insert_axis(shape, 0, 1);
    int64_t *extent = shape->shape + (shape->rank - view->rank);
    for (int axis = 0; axis < view->rank; axis++) {
        if (extent[axis] == 1)
            extent[axis] = view->shape[axis];
        else if (view->shape[axis] != 1 && view->shape[axis] != extent[axis])
            return false;
    }
    return true;
}

bool tr_expands_to(const tr_view *view, const tr_view *shape)
{
    for (int axis = 0; axis < view->rank; axis++) {
        int target = axis + shape->rank - view->rank;
        if (view->shape[axis] != 1 && (target < 0 || view->shape[axis] != shape->shape[target]))
            return false;
    }
    return true;
}

tr_view tr_expand(const tr_view *view, const tr_view *shape)
{
    tr_view wide = *view;
    wide.rank = shape->rank;
    for (int axis = 0; axis < shape->rank; axis++) {
        int source = axis + view->rank - shape->rank;
        wide.shape[axis] = shape->shape[axis];
        wide.stride[axis] = source >= 0 && view->shape[source] != 1 ? view->stride[source] : 0;
    }
    return wide;
}

tr_view tr_slice(const tr_view *view, int axis, int64_t start, int64_t count, int64_t step)
{
    tr_view part = *view;
    part.shape[axis] = count;
    // Products that no element needs may overflow.
    part.offset += count > 0 ? start * view->stride[axis] : 0;
    part.stride[axis] = count > 1 ? step * view->stride[axis] : 0;
    return part;
}

tr_view tr_flip(const tr_view *view, int axis)
{
    return tr_slice(view, axis, view->shape[axis] - 1, view->shape[axis], -1);
}

tr_view tr_swap_axes(const tr_view *view, int a, int b)
{
    tr_view swapped = *view;
    swapped.shape[a] = view->shape[b];
    swapped.shape[b] = view->shape[a];
    swapped.stride[a] = view->stride[b];
    swapped.stride[b] = view->stride[a];
    return swapped;
}

tr_view tr_drop_axis(const tr_view *view, int axis)
{
    tr_view rest = *view;
    rest.rank--;
    for (int later = axis; later < rest.rank; later++) {
        rest.shape[later] = view->shape[later + 1];
        rest.stride[later] = view->stride[later + 1];
    }
    return rest;
}

tr_view tr_insert_axis(const tr_view *view, int axis, int64_t extent)
{
    tr_view wider = *view;
    wider.rank++;
    for (int later = axis; later < view->rank; later++) {
        wider.shape[later + 1] = view->shape[later];
        wider.stride[later + 1] = view->stride[later];
    }
    wider.shape[axis] = extent;
    wider.stride[axis] = 0;
    return wider;
}

tr_view tr_split_axis(const tr_view *view, int axis, int64_t parts)
{
    int64_t part = view->shape[axis] / parts;
    tr_view split = tr_insert_axis(view, axis, parts);
    split.shape[axis + 1] = part;
    split.stride[axis] = parts > 1 ? part * view->stride[axis] : 0;
    return split;
}
