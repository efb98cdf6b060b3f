#include "ops/repeat.h"

#include "ops/gather.h"
#include "ops/layout.h"
#include "plan/steps/map.h"
#include "plan/steps/sequence.h"

#include <inttypes.h>

typedef enum { WHOLE_AXES, EACH_ENTRY } repeated_part;

// The two sides of a copy, built from the innermost axis out.
typedef struct {
    tr_view to, from;
} copy;

static bool continues(const tr_view *view, int64_t stride)
{
    int64_t length;
    return view->rank > 0 && !__builtin_mul_overflow(view->shape[0], view->stride[0], &length) &&
           length == stride;
}

// False if the axis cannot merge with the one inside it, and there is no room for it.
static bool add_axis(copy *c, int64_t extent, int64_t to_stride, int64_t from_stride)
{
    if (extent == 1)
        return true;
    if (continues(&c->to, to_stride) && continues(&c->from, from_stride)) {
        c->to.shape[0] = c->from.shape[0] *= extent;
        return true;
    }
    if (c->to.rank == TR_MAX_RANK)
        return false;
    *c = (copy){tr_insert_axis(&c->to, 0, extent), tr_insert_axis(&c->from, 0, extent)};
    c->to.stride[0] = to_stride;
    c->from.stride[0] = from_stride;
    return true;
}

// Splits each axis of out in two: one that follows self, and one that repeats it. False if that
// takes too many axes.
static bool describe_copy(const tr_view *out, const tr_view *self, repeated_part part, copy *c)
{
    *c = (copy){*out, *self};
    c->to.rank = c->from.rank = 0;
    for (int axis = out->rank - 1; axis >= 0; axis--) {
        int64_t extent[] = {self->shape[axis], out->shape[axis] / self->shape[axis]};
        int64_t from_stride[] = {self->stride[axis], 0};
        int inner = part == EACH_ENTRY;
        int64_t outer_stride = extent[!inner] > 1 ? extent[inner] * out->stride[axis] : 0;
        if (!add_axis(c, extent[inner], out->stride[axis], from_stride[inner]) ||
            !add_axis(c, extent[!inner], outer_stride, from_stride[!inner]))
            return false;
    }
    return true;
}

// Between dense storages, repeating along one axis takes at most four.
static tr_status repeat_by_stages(tr_plan *p, const tr_view *out, const tr_view *self,
                                  repeated_part part)
{
    tr_view done;
    TR_TRY(tr_dense_input(p, self, &done));
    for (int axis = out->rank - 1; axis >= 0; axis--) {
        if (done.shape[axis] == out->shape[axis])
            continue;
        tr_view next = done;
        next.shape[axis] = out->shape[axis];
        TR_TRY(tr_temporary(p, &next));
        copy c;
        describe_copy(&next, &done, part, &c);
        TR_TRY(tr_assign(p, &c.to, &c.from));
        done = next;
    }
    return tr_assign(p, out, &done);
}

// Each extent of out is a multiple of self's.
static tr_status repeat(tr_plan *p, const tr_view *out, const tr_view *self, repeated_part part)
{
    if (tr_count(out) == 0)
        return TR_OK;
    copy c;
    if (!describe_copy(out, self, part, &c))
        return repeat_by_stages(p, out, self, part);
    return tr_assign(p, &c.to, &c.from);
}

static tr_status multiply_extent(tr_plan *p, tr_view *result, int axis, int64_t repeats)
{
    if (repeats < 0 || __builtin_mul_overflow(result->shape[axis], repeats, &result->shape[axis]))
        return tr_refuse(p,
                         "axis %d is to be repeated %" PRId64
                         " times; allowed: 0 or more, to an extent below 2^63",
                         axis, repeats);
    return TR_OK;
}

tr_status tr_plan_repeat(tr_plan *p, const tr_view *self, tr_ints repeats, tr_view *out)
{
    if (repeats.count < self->rank || repeats.count > TR_MAX_RANK)
        return tr_refuse(p,
                         "repeats holds %" PRId64 " values; allowed: from self's rank, %d, to %d",
                         repeats.count, self->rank, TR_MAX_RANK);
    tr_view source = *self;
    while (source.rank < repeats.count)
        source = tr_insert_axis(&source, 0, 1);
    tr_view result = source;
    for (int axis = 0; axis < result.rank; axis++)
        TR_TRY(multiply_extent(p, &result, axis, repeats.value[axis]));
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    return repeat(p, out, &source, WHOLE_AXES);
}

tr_status tr_plan_repeat_interleave(tr_plan *p, const tr_view *self, int64_t repeats, int64_t dim,
                                    int64_t output_size, tr_view *out)
{
    int axis;
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    tr_view source = tr_at_least_1d(self);
    tr_view result = source;
    TR_TRY(multiply_extent(p, &result, axis, repeats));
    if (output_size != result.shape[axis])
        return tr_refuse(
            p, "outputSize is %" PRId64 ", but the result has %" PRId64 " entries along axis %d",
            output_size, result.shape[axis], axis);
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    return repeat(p, out, &source, EACH_ENTRY);
}

// Resizes one axis. As in PyTorch, the scale and its products with the indices are rounded to f32.
static tr_status resize_axis(tr_plan *p, tr_view *out, const tr_view *self, int axis)
{
    if (out->shape[axis] % self->shape[axis] == 0)
        return repeat(p, out, self, EACH_ENTRY);
    tr_view position = {.rank = 1, .shape = {out->shape[axis]}, .dtype = TR_F32};
    tr_view index = {.rank = 1, .shape = {out->shape[axis]}, .dtype = TR_I64};
    tr_view first;
    tr_view last;
    TR_TRY(tr_temporary(p, &position));
    TR_TRY(tr_temporary(p, &index));
    TR_TRY(tr_scalar(p, TR_I64, tr_integer(0), &first));
    TR_TRY(tr_scalar(p, TR_I64, tr_integer(self->shape[axis] - 1), &last));
    float scale = (float)self->shape[axis] / (float)out->shape[axis];
    TR_TRY(tr_sequence(p, &position, tr_real(0), tr_real(scale)));
    TR_TRY(tr_map(p, TR_FN_clamp, TR_I64, &index, TR_INPUTS(&position, &first, &last)));
    return tr_plan_index_select(p, self, axis, &index, out);
}

enum { HEIGHT = 2, WIDTH = 3 };

// The width is resized on the side that has fewer rows, since rows are the cheaper to pick.
static tr_status resize_image(tr_plan *p, tr_view *out, const tr_view *self)
{
    int first = out->shape[HEIGHT] < self->shape[HEIGHT] ? HEIGHT : WIDTH;
    int second = HEIGHT + WIDTH - first;
    if (out->shape[first] == self->shape[first])
        return resize_axis(p, out, self, second);
    if (out->shape[second] == self->shape[second])
        return resize_axis(p, out, self, first);
    tr_view between = *self;
    between.shape[first] = out->shape[first];
    TR_TRY(tr_temporary(p, &between));
    TR_TRY(resize_axis(p, &between, self, first));
    return resize_axis(p, out, &between, second);
}

tr_status tr_plan_upsample_nearest(tr_plan *p, const tr_view *self, tr_ints size, tr_view *out)
{
    if (self->rank != 4 || self->shape[HEIGHT] == 0 || self->shape[WIDTH] == 0)
        return tr_refuse(p, "self has shape %s; it must be [N,C,H,W] with H and W at least 1",
                         tr_shape_text(self).text);
    if (size.count != 2 || size.value[0] < 1 || size.value[1] < 1)
        return tr_refuse(p, "outputSize must hold a height and a width, each at least 1");
    tr_view result = *self;
    result.shape[HEIGHT] = size.value[0];
    result.shape[WIDTH] = size.value[1];
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    if (tr_count(out) == 0)
        return TR_OK;
    if (size.value[0] % self->shape[HEIGHT] == 0 && size.value[1] % self->shape[WIDTH] == 0)
        return repeat(p, out, self, EACH_ENTRY);
    return resize_image(p, out, self);
}
