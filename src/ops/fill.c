#include "ops/fill.h"

#include "ops/arrange.h"
#include "plan/steps/map.h"
#include "plan/steps/scatter.h"

tr_status tr_fill_where(tr_plan *p, const tr_view *out, const tr_view *self, const tr_view *mask,
                        const tr_view *filler)
{
    tr_view to = tr_as_bits(out);
    tr_view kept = tr_as_bits(self);
    tr_view put = tr_as_bits(filler);
    return tr_map(p, TR_FN_masked_fill, to.dtype, &to, TR_INPUTS(&kept, mask, &put));
}

tr_status tr_fill_under(tr_plan *p, const tr_view *out, const tr_view *self, const tr_view *mask,
                        tr_number value)
{
    tr_view filler;
    TR_TRY(tr_scalar(p, out->dtype, value, &filler));
    return tr_fill_where(p, out, self, mask, &filler);
}

tr_status tr_flag_equal(tr_plan *p, const tr_view *integers, int64_t value, tr_view *flags)
{
    tr_view wanted;
    TR_TRY(tr_scalar(p, TR_I64, tr_integer(value), &wanted));
    TR_TRY(tr_temporary_like(p, *integers, TR_BOOL, flags));
    return tr_map(p, TR_FN_eq, TR_I64, flags, TR_INPUTS(integers, &wanted));
}

tr_status tr_check_mask(tr_plan *p, const tr_view *self, const tr_view *mask)
{
    if (mask->rank <= self->rank && tr_expands_to(mask, self))
        return TR_OK;
    return tr_refuse(p, "mask of shape %s does not broadcast to self of shape %s",
                     tr_shape_text(mask).text, tr_shape_text(self).text);
}

// A number, or a tensor's one element, as a scalar of `dtype`.
static tr_status filler_of(tr_plan *p, const tr_view *value, tr_dtype dtype, tr_view *filler)
{
    if (value->is_number)
        return tr_scalar(p, dtype, tr_value_of(p, value), filler);
    TR_TRY(tr_check_one_element(p, value));
    tr_view element = *value;
    element.rank = 0;
    return tr_as_dtype(p, &element, dtype, filler);
}

tr_status tr_plan_fill(tr_plan *p, const tr_view *self, const tr_view *value)
{
    tr_view filler;
    TR_TRY(filler_of(p, value, self->dtype, &filler));
    return tr_assign(p, self, &filler);
}

tr_status tr_plan_masked_fill(tr_plan *p, const tr_view *self, const tr_view *mask,
                              const tr_view *value)
{
    tr_view filler;
    TR_TRY(tr_check_mask(p, self, mask));
    TR_TRY(filler_of(p, value, self->dtype, &filler));
    return tr_fill_where(p, self, self, mask, &filler);
}

// A triangle's mask is constant along each diagonal, so it is a view of one flag for each.
static tr_status make_triangle_mask(tr_plan *p, const tr_view *matrices, tr_triangle kept,
                                    int64_t diagonal, tr_view *mask)
{
    int64_t rows = matrices->shape[matrices->rank - 2];
    int64_t cols = matrices->shape[matrices->rank - 1];
    tr_view flags = {.rank = 1, .shape = {rows - 1 + cols}, .dtype = TR_BOOL};
    TR_TRY(tr_temporary(p, &flags));
    bool keeps_lower = kept == TR_KEEP_LOWER;
    int64_t last_lower =
        tr_min64(tr_max64(diagonal, 1 - rows - keeps_lower) - !keeps_lower, cols - 1);
    int64_t lower_count = last_lower + rows;
    tr_view lower = tr_slice(&flags, 0, 0, lower_count, 1);
    tr_view upper = tr_slice(&flags, 0, lower_count, flags.shape[0] - lower_count, 1);
    TR_TRY(tr_fill(p, &lower, tr_integer(!keeps_lower)));
    TR_TRY(tr_fill(p, &upper, tr_integer(keeps_lower)));
    tr_view first_row = tr_slice(&flags, 0, rows - 1, cols, 1);
    *mask = tr_insert_axis(&first_row, 0, rows);
    mask->stride[0] = -1;
    return TR_OK;
}

// The least rectangle of each matrix that holds all that is not kept.
static tr_view cleared_corner(const tr_view *matrices, tr_triangle kept, int64_t diagonal)
{
    // The corner is at the start of one axis and the end of the other.
    const bool keeps_lower = kept == TR_KEEP_LOWER;
    const int near = matrices->rank - 1 - keeps_lower, far = matrices->rank - 2 + keeps_lower;
    const int64_t near_extent = matrices->shape[near], far_extent = matrices->shape[far];
    const int64_t reach =
        tr_min64(tr_max64(keeps_lower ? diagonal : -diagonal, -near_extent), far_extent - 1) + 1;
    const int64_t first = tr_max64(reach, 0);
    const tr_view part = tr_slice(matrices, far, first, far_extent - first, 1);
    return tr_slice(&part, near, 0,
                    reach > far_extent - near_extent ? far_extent - reach : near_extent, 1);
}

static tr_status mask_triangle(tr_plan *p, const tr_view *self, tr_triangle kept, int64_t diagonal,
                               const tr_view *out)
{
    tr_view mask;
    TR_TRY(make_triangle_mask(p, out, kept, diagonal, &mask));
    if (out->slot != self->slot)
        return tr_fill_under(p, out, self, &mask, tr_integer(0));
    mask = tr_expand(&mask, out);
    mask = cleared_corner(&mask, kept, diagonal);
    const tr_view corner = cleared_corner(out, kept, diagonal);
    return tr_fill_under(p, &corner, &corner, &mask, tr_integer(0));
}

// Rows that lie wholly outside the triangle need no mask.
static tr_status keep_triangle(tr_plan *p, const tr_view *self, tr_triangle kept, int64_t diagonal,
                               const tr_view *out)
{
    const int axis = out->rank - 2;
    const int64_t rows = out->shape[axis], cols = out->shape[axis + 1];
    diagonal = tr_min64(tr_max64(diagonal, -rows), cols);
    const bool keeps_lower = kept == TR_KEEP_LOWER;
    const int64_t cleared = tr_max64(0, keeps_lower ? -diagonal : diagonal + (rows - cols));
    const int64_t first = keeps_lower ? cleared : 0, masked = rows - cleared;
    const tr_view from = tr_slice(self, axis, first, masked, 1);
    const tr_view to = tr_slice(out, axis, first, masked, 1);
    if (masked)
        TR_TRY(mask_triangle(p, &from, kept, diagonal + first, &to));
    const tr_view zeros = tr_slice(out, axis, keeps_lower ? 0 : masked, cleared, 1);
    return cleared ? tr_fill(p, &zeros, tr_integer(0)) : TR_OK;
}

tr_status tr_plan_triangle(tr_plan *p, const tr_view *self, tr_triangle kept, int64_t diagonal,
                           tr_view *out)
{
    TR_TRY(tr_check_rank(p, self, 2, TR_MAX_RANK));
    TR_TRY(tr_output(p, out, self, TR_OUT_EXACT));
    if (tr_count(out) == 0)
        return TR_OK;
    const int rows = out->rank - 2, cols = out->rank - 1;
    if (tr_abs64(out->stride[rows]) >= tr_abs64(out->stride[cols]))
        return keep_triangle(p, self, kept, diagonal, out);
    // The mask should run forward along the output's memory.
    const tr_view turned[] = {tr_swap_axes(self, rows, cols), tr_swap_axes(out, rows, cols)};
    return keep_triangle(p, &turned[0], kept == TR_KEEP_LOWER ? TR_KEEP_UPPER : TR_KEEP_LOWER,
                         -tr_max64(diagonal, -INT64_MAX), &turned[1]);
}

// The first `length` elements whose indices are all equal.
static tr_view diagonal_of(const tr_view *view, int64_t length)
{
    tr_view diagonal = *view;
    diagonal.rank = 1;
    diagonal.shape[0] = length;
    for (int axis = 1; axis < view->rank && length > 1; axis++)
        diagonal.stride[0] += view->stride[axis];
    return diagonal;
}

tr_status tr_plan_fill_diagonal(tr_plan *p, const tr_view *self, tr_number value, bool wraps)
{
    TR_TRY(tr_check_rank(p, self, 2, TR_MAX_RANK));
    for (int axis = 1; axis < self->rank && self->rank > 2; axis++)
        if (self->shape[axis] != self->shape[0])
            return tr_refuse(p, "self has shape %s; past rank 2 its extents must all be equal",
                             tr_shape_text(self).text);
    int64_t rows = self->shape[0];
    int64_t cols = self->shape[1];
    // A diagonal that wraps starts again after a gap of one row.
    int64_t whole = wraps && rows > cols ? rows / (cols + 1) : 0;
    int64_t used = whole ? whole * (cols + 1) : 0;
    tr_view starts = tr_slice(self, 0, 0, whole, whole ? cols + 1 : 1);
    tr_view repeated = diagonal_of(self, whole ? cols : 0);
    repeated = tr_insert_axis(&repeated, 0, whole);
    repeated.stride[0] = starts.stride[0];
    tr_view rest = tr_slice(self, 0, used, rows - used, 1);
    tr_view last = diagonal_of(&rest, tr_min64(rows - used, cols));
    TR_TRY(tr_fill(p, &repeated, value));
    return tr_fill(p, &last, value);
}

tr_status tr_plan_eye(tr_plan *p, int64_t rows, int64_t cols, tr_view *out)
{
    tr_view result = {.rank = 2, .shape = {rows, cols}, .dtype = TR_F32};
    TR_TRY(tr_output(p, out, &result, TR_OUT_ANY_DTYPE));
    TR_TRY(tr_fill(p, out, tr_integer(0)));
    return tr_plan_fill_diagonal(p, out, tr_integer(1), false);
}

// An index that names no class writes `off` to the nearest.
static tr_status mark_classes(tr_plan *p, const tr_view *self, const tr_view *on,
                              const tr_view *off, int axis, const tr_view *out)
{
    tr_view first;
    tr_view last;
    tr_view nearest;
    tr_view is_class;
    tr_view marks;
    tr_view given = tr_insert_axis(self, axis, 1);
    TR_TRY(tr_scalar(p, TR_I64, tr_integer(0), &first));
    TR_TRY(tr_scalar(p, TR_I64, tr_integer(out->shape[axis] - 1), &last));
    TR_TRY(tr_temporary_like(p, given, TR_I64, &nearest));
    TR_TRY(tr_temporary_like(p, given, TR_BOOL, &is_class));
    TR_TRY(tr_temporary_like(p, given, out->dtype, &marks));
    TR_TRY(tr_map(p, TR_FN_clamp, TR_I64, &nearest, TR_INPUTS(&given, &first, &last)));
    TR_TRY(tr_map(p, TR_FN_eq, TR_I64, &is_class, TR_INPUTS(&given, &nearest)));
    TR_TRY(tr_fill_where(p, &marks, off, &is_class, on));
    TR_TRY(tr_assign(p, out, off));
    return tr_scatter(p, out, &marks, &nearest, axis, TR_SCATTER_REPLACE);
}

tr_status tr_plan_one_hot(tr_plan *p, const tr_view *self, int64_t classes, const tr_view *on,
                          const tr_view *off, int64_t dim, tr_view *out)
{
    TR_TRY(tr_check_rank(p, self, 0, TR_MAX_RANK - 1));
    TR_TRY(tr_check_same_dtype(p, on, off));
    int axis;
    tr_view result = tr_insert_axis(self, 0, classes);
    TR_TRY(tr_axis_of(p, &result, dim, &axis));
    result = tr_move_axis(&result, 0, axis);
    result.dtype = on->dtype;
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    tr_view hot;
    tr_view cold;
    TR_TRY(filler_of(p, on, out->dtype, &hot));
    TR_TRY(filler_of(p, off, out->dtype, &cold));
    return tr_count(out) ? mark_classes(p, self, &hot, &cold, axis, out) : TR_OK;
}
