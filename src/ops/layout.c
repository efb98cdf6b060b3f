#include "ops/layout.h"

#include "ops/arrange.h"
#include "plan/steps/join.h"
#include "plan/steps/map.h"
#include "plan/steps/pad.h"

#include <inttypes.h>

tr_status tr_dense_input(tr_plan *p, const tr_view *view, tr_view *dense)
{
    *dense = *view;
    if (tr_is_dense(view))
        return TR_OK;
    TR_TRY(tr_temporary(p, dense));
    return tr_assign(p, dense, view);
}

static tr_status copy_out(tr_plan *p, const tr_view *result, tr_view *out)
{
    TR_TRY(tr_output(p, out, result, TR_OUT_EXACT));
    return tr_assign(p, out, result);
}

// tr_axis_of, for an axis that is not yet in the bit set `seen`.
static tr_status new_axis_of(tr_plan *p, const tr_view *self, int64_t dim, unsigned *seen,
                             int *axis)
{
    TR_TRY(tr_axis_of(p, self, dim, axis));
    if (*seen >> *axis & 1)
        return tr_refuse(p, "dims names axis %d twice", *axis);
    *seen |= 1U << *axis;
    return TR_OK;
}

tr_status tr_plan_flip(tr_plan *p, const tr_view *self, tr_ints dims, tr_view *out)
{
    tr_view flipped = *self;
    unsigned seen = 0;
    for (int64_t k = 0; k < dims.count; k++) {
        int axis;
        TR_TRY(new_axis_of(p, self, dims.value[k], &seen, &axis));
        if (self->rank > 0)
            flipped = tr_flip(&flipped, axis);
    }
    return copy_out(p, &flipped, out);
}

tr_status tr_plan_channel_shuffle(tr_plan *p, const tr_view *self, int64_t groups, tr_view *out)
{
    TR_TRY(tr_check_rank(p, self, 3, TR_MAX_RANK - 1));
    int64_t channels = self->shape[1];
    if (channels % groups != 0)
        return tr_refuse(p, "groups is %" PRId64 "; it must divide the %" PRId64 " channels",
                         groups, channels);
    TR_TRY(tr_output(p, out, self, TR_OUT_EXACT));
    if (tr_count(out) == 0)
        return TR_OK;
    tr_view from = tr_split_axis(self, 1, groups);
    tr_view to = tr_split_axis(out, 1, channels / groups);
    from = tr_swap_axes(&from, 1, 2);
    return tr_assign(p, &to, &from);
}

tr_status tr_plan_permute(tr_plan *p, const tr_view *self, tr_ints dims, tr_view *out)
{
    if (dims.count != self->rank)
        return tr_refuse(p, "dims holds %" PRId64 " axes, but self has rank %d", dims.count,
                         self->rank);
    tr_view permuted = *self;
    unsigned seen = 0;
    for (int k = 0; k < self->rank; k++) {
        int axis;
        TR_TRY(new_axis_of(p, self, dims.value[k], &seen, &axis));
        permuted.shape[k] = self->shape[axis];
        permuted.stride[k] = self->stride[axis];
    }
    return copy_out(p, &permuted, out);
}

static int64_t slice_bound(int64_t bound, int64_t extent)
{
    return bound < 0 ? tr_max64(bound + extent, 0) : tr_min64(bound, extent);
}

tr_status tr_plan_slice(tr_plan *p, const tr_view *self, int64_t dim, int64_t start, int64_t end,
                        int64_t step, tr_view *out)
{
    if (self->rank == 0)
        return tr_refuse(p, "self has rank 0, so it has no axis to slice");
    int axis;
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    int64_t first = slice_bound(start, self->shape[axis]);
    int64_t length = tr_max64(slice_bound(end, self->shape[axis]) - first, 0);
    tr_view part = tr_slice(self, axis, first, tr_ceil_div(length, step), step);
    return copy_out(p, &part, out);
}

// PyTorch lets a tensor of shape [0] stand among tensors of any shape.
static bool is_placeholder(const tr_view *view)
{
    return view->rank == 1 && view->shape[0] == 0;
}

static tr_status extend_result(tr_plan *p, const tr_view *part, int member, int axis,
                               tr_view *result)
{
    tr_view others = *part;
    others.shape[axis] = result->shape[axis];
    if (!tr_same_shape(&others, result))
        return tr_refuse(p, "tensors[%d] has shape %s; apart from axis %d it must match %s", member,
                         tr_shape_text(part).text, axis, tr_shape_text(result).text);
    if (__builtin_add_overflow(result->shape[axis], part->shape[axis], &result->shape[axis]))
        return tr_refuse(p, "the extents along axis %d add up to 2^63 or more", axis);
    return TR_OK;
}

static tr_status join_shapes(tr_plan *p, tr_views tensors, int64_t dim, int *axis, tr_view *result)
{
    int first = 0;
    while (first < tensors.count - 1 && is_placeholder(&tensors.view[first]))
        first++;
    *result = tensors.view[first];
    if (result->rank == 0)
        return tr_refuse(p, "tensors[%d] has rank 0, so it has no axis to join along", first);
    TR_TRY(tr_axis_of(p, result, is_placeholder(result) ? 0 : dim, axis));
    for (int member = 0; member < tensors.count; member++) {
        const tr_view *part = &tensors.view[member];
        result->dtype = tr_promote(result->dtype, part->dtype);
        if (member > first && !is_placeholder(part))
            TR_TRY(extend_result(p, part, member, *axis, result));
    }
    return TR_OK;
}

tr_status tr_plan_cat(tr_plan *p, tr_views tensors, int64_t dim, tr_view *out)
{
    if (tensors.count == 0)
        return tr_refuse(p, "tensors is an empty list");
    int axis = 0;
    tr_view result;
    TR_TRY(join_shapes(p, tensors, dim, &axis, &result));
    TR_TRY(tr_output(p, out, &result, TR_OUT_CASTS));
    tr_joiner joiner;
    tr_begin_join(&joiner, out, axis);
    for (int member = 0; member < tensors.count; member++)
        TR_TRY(tr_join_part(p, &joiner, &tensors.view[member]));
    return tr_end_join(p, &joiner);
}

tr_status tr_plan_stack(tr_plan *p, tr_views tensors, int64_t dim, tr_view *out)
{
    if (tensors.count == 0)
        return tr_refuse(p, "tensors is an empty list");
    TR_TRY(tr_check_rank(p, tensors.view, 0, TR_MAX_RANK - 1));
    int axis;
    tr_view result = tr_insert_axis(tensors.view, 0, tensors.count);
    TR_TRY(tr_axis_of(p, &result, dim, &axis));
    result = tr_move_axis(&result, 0, axis);
    for (int member = 1; member < tensors.count; member++) {
        const tr_view *part = &tensors.view[member];
        if (!tr_same_shape(part, tensors.view))
            return tr_refuse(p, "tensors[%d] has shape %s; it must be %s, as the first's is",
                             member, tr_shape_text(part).text, tr_shape_text(tensors.view).text);
        result.dtype = tr_promote(result.dtype, part->dtype);
    }
    TR_TRY(tr_output(p, out, &result, TR_OUT_CASTS));
    tr_joiner joiner;
    tr_begin_join(&joiner, out, axis);
    for (int member = 0; member < tensors.count; member++) {
        const tr_view part = tr_insert_axis(&tensors.view[member], axis, 1);
        TR_TRY(tr_join_part(p, &joiner, &part));
    }
    return tr_end_join(p, &joiner);
}

tr_status tr_plan_split(tr_plan *p, const tr_view *self, tr_ints sizes, int64_t dim, tr_outputs out)
{
    int axis;
    TR_TRY(tr_check_rank(p, self, 1, TR_MAX_RANK));
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    if (sizes.count != out.count)
        return tr_refuse(p, "splitSize holds %" PRId64 " sizes, but out holds %d tensors",
                         sizes.count, out.count);
    int64_t left = self->shape[axis];
    int member = 0;
    for (; member < out.count && sizes.value[member] >= 0 && sizes.value[member] <= left;
         member++) {
        tr_view part = tr_slice(self, axis, self->shape[axis] - left, sizes.value[member], 1);
        TR_TRY(copy_out(p, &part, out.view[member]));
        left -= sizes.value[member];
    }
    if (member < out.count || left > 0)
        return tr_refuse(
            p, "the sizes must be 0 or more, and add up to %" PRId64 ", the extent of axis %d",
            self->shape[axis], axis);
    return TR_OK;
}

// (total + shift) modulo extent, for a total in [0, extent).
static int64_t add_shift(int64_t total, int64_t shift, int64_t extent)
{
    int64_t forward = shift % extent + (shift % extent < 0 ? extent : 0);
    return forward < extent - total ? total + forward : forward - (extent - total);
}

static tr_status roll_axes(tr_plan *p, const tr_view *out, const tr_view *self,
                           const int64_t *shift)
{
    tr_pad_params wrap = {.mode = TR_PAD_WRAP};
    bool moves = false;
    for (int axis = 0; axis < self->rank; axis++) {
        wrap.origin[axis] = -shift[axis];
        moves |= shift[axis] != 0;
    }
    return moves ? tr_pad(p, out, self, &wrap) : tr_assign(p, out, self);
}

static tr_status roll_flattened(tr_plan *p, const tr_view *out, const tr_view *self, int64_t shift)
{
    if (tr_count(self) == 0)
        return TR_OK;
    tr_view from;
    TR_TRY(tr_flat_input(p, self, &from));
    tr_view rolled = *out;
    if (!tr_is_dense(out))
        TR_TRY(tr_temporary(p, &rolled));
    tr_view to;
    tr_merge_in_place(&rolled, 0, rolled.rank, &to);
    int64_t forward[TR_MAX_RANK] = {add_shift(0, shift, tr_count(self))};
    TR_TRY(roll_axes(p, &to, &from, forward));
    return tr_is_dense(out) ? TR_OK : tr_assign(p, out, &rolled);
}

tr_status tr_plan_roll(tr_plan *p, const tr_view *self, tr_ints shifts, tr_ints dims, tr_view *out)
{
    if (shifts.count != tr_max64(dims.count, 1))
        return tr_refuse(p,
                         "shifts holds %" PRId64 " values and dims %" PRId64
                         "; give one shift for each axis, or one with no axes",
                         shifts.count, dims.count);
    TR_TRY(tr_output(p, out, self, TR_OUT_EXACT));
    if (dims.count == 0)
        return roll_flattened(p, out, self, shifts.value[0]);
    int64_t shift[TR_MAX_RANK] = {0};
    for (int64_t k = 0; k < dims.count; k++) {
        int axis;
        TR_TRY(tr_axis_of(p, self, dims.value[k], &axis));
        if (tr_count(self) > 1)
            shift[axis] = add_shift(shift[axis], shifts.value[k], self->shape[axis]);
    }
    return roll_axes(p, out, self, shift);
}
