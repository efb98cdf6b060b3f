#include "ops/arrange.h"

#include "ops/layout.h"
#include "plan/steps/map.h"
#include "plan/steps/sequence.h"

tr_status tr_temporary_like(tr_plan *p, tr_view shape, tr_dtype dtype, tr_view *made)
{
    *made = shape;
    made->dtype = dtype;
    return tr_temporary(p, made);
}

tr_status tr_filled(tr_plan *p, tr_view shape, tr_dtype dtype, int64_t value, tr_view *made)
{
    TR_TRY(tr_temporary_like(p, shape, dtype, made));
    return tr_fill(p, made, tr_integer(value));
}

tr_status tr_counting_vector(tr_plan *p, int64_t length, tr_view *made)
{
    *made = tr_vector_form(TR_I64, length);
    TR_TRY(tr_temporary(p, made));
    return tr_sequence(p, made, tr_integer(0), tr_integer(1));
}

tr_status tr_spread_number(tr_plan *p, const tr_view *shape, tr_dtype dtype, tr_number value,
                           tr_view *made)
{
    tr_view scalar;
    TR_TRY(tr_scalar(p, dtype, value, &scalar));
    *made = tr_expand(&scalar, shape);
    return TR_OK;
}

tr_status tr_as_dtype(tr_plan *p, const tr_view *view, tr_dtype dtype, tr_view *converted)
{
    const tr_view given = *view;
    *converted = given;
    if (given.dtype == dtype)
        return TR_OK;
    TR_TRY(tr_temporary_like(p, given, dtype, converted));
    return tr_assign(p, converted, &given);
}

bool tr_merge_in_place(const tr_view *view, int first, int count, tr_view *merged)
{
    tr_view rest = *view;
    bool is_empty = tr_count(view) == 0;
    int64_t extent = 1;
    int64_t stride = 0;
    for (int axis = first + count - 1; axis >= first; axis--) {
        int64_t length;
        if (extent == 1)
            stride = view->stride[axis];
        else if (view->shape[axis] > 1 && !is_empty &&
                 (__builtin_mul_overflow(extent, stride, &length) || length != view->stride[axis]))
            return false;
        extent *= view->shape[axis];
        rest = tr_drop_axis(&rest, axis);
    }
    *merged = tr_insert_axis(&rest, first, extent);
    merged->stride[first] = stride;
    return true;
}

tr_status tr_merge_axes(tr_plan *p, const tr_view *view, int first, int count, tr_view *merged)
{
    if (tr_merge_in_place(view, first, count, merged))
        return TR_OK;
    tr_view dense;
    TR_TRY(tr_dense_input(p, view, &dense));
    tr_merge_in_place(&dense, first, count, merged);
    return TR_OK;
}

tr_status tr_flat_input(tr_plan *p, const tr_view *view, tr_view *flat)
{
    return tr_merge_axes(p, view, 0, view->rank, flat);
}

tr_view tr_move_axis(const tr_view *view, int from, int to)
{
    tr_view rest = tr_drop_axis(view, from);
    tr_view moved = tr_insert_axis(&rest, to, view->shape[from]);
    moved.stride[to] = view->stride[from];
    return moved;
}

tr_view tr_entry(const tr_view *view, int axis, int64_t index)
{
    tr_view part = tr_slice(view, axis, index, 1, 1);
    return tr_drop_axis(&part, axis);
}

tr_view tr_spread(const tr_view *view, int first, const tr_view *shape)
{
    tr_view padded = *view;
    while (first + padded.rank < shape->rank)
        padded = tr_insert_axis(&padded, padded.rank, 1);
    return tr_expand(&padded, shape);
}
