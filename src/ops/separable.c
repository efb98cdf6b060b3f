#include "ops/separable.h"

#include "core/strides.h"
#include "plan/steps/map.h"
#include "plan/steps/sequence.h"

#include <inttypes.h>

enum { FEWEST_CHANNELS = 8 }; // that are worth keeping side by side

bool tr_changes_nothing(const tr_resampling *how)
{
    if (how->rule == TR_TAPS_WINDOW)
        return how->window.taps == 1 && how->window.stride == 1 &&
               how->divisor == (how->divisor != 0);
    const bool heeds_scale = how->rule == TR_TAPS_CUBIC || how->rule == TR_TAPS_NEAREST_EXACT;
    return !heeds_scale || how->scale == 1 || how->aligns_corners;
}

static bool is_innermost(const tr_view *view, int axis)
{
    for (int other = 0; other < view->rank; other++)
        if (tr_spacing(view, other) < tr_spacing(view, axis))
            return false;
    return view->shape[axis] > 1;
}

// A step along such an axis cannot run across dense lines on both sides.
static bool is_crossed(const tr_view *out, const tr_view *x, int axis)
{
    return is_innermost(out, axis) || is_innermost(x, axis);
}

// The share of its input that a step spares the later ones, over its cost for each element of that.
static double saving(const tr_view *out, const tr_view *x, int axis)
{
    enum { CROSSED_COST = 3 };
    const double ratio = (double)out->shape[axis] / (double)x->shape[axis];
    return (1 - ratio) / ((1 + ratio) * (is_crossed(out, x, axis) ? CROSSED_COST : 1));
}

// Lists the axes that need a step, the greatest saving first.
static int order_steps(const tr_separable *s, const tr_view *out, const tr_view *x, int *order)
{
    const int first = x->rank - s->axes;
    int count = 0;
    for (int axis = first; axis < x->rank; axis++) {
        if (out->shape[axis] == x->shape[axis] && tr_changes_nothing(&s->axis[axis - first]))
            continue;
        int place = count++;
        for (; place > 0 && saving(out, x, order[place - 1]) < saving(out, x, axis); place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
    return count;
}

static tr_dtype compute_of(const tr_view *x)
{
    return x->dtype == TR_F64 ? TR_F64 : TR_F32;
}

// A temporary like `x`, with the extent of `out` along an axis. Its axes lie in the order of
// `like`.
static tr_status partial_result(tr_plan *p, const tr_view *x, const tr_view *out, int axis,
                                const tr_view *like, tr_dtype dtype, tr_view *partial)
{
    *partial = *x;
    partial->shape[axis] = out->shape[axis];
    partial->dtype = dtype;
    TR_TRY(tr_temporary(p, partial));
    if (!is_innermost(like, 1) || like->shape[1] < FEWEST_CHANNELS)
        return TR_OK;
    partial->stride[1] = 1;
    for (int64_t run = partial->shape[1], i = x->rank - 1; i > 1; run *= partial->shape[i--])
        partial->stride[i] = run;
    return TR_OK;
}

// A crossed step changes the layout at no further cost, so the partial results before one keep x's.
static tr_status add_sums(tr_plan *p, tr_resample_kind kind, const tr_separable *s,
                          const tr_view *out, const tr_view *x)
{
    if (tr_count(out) == 0 || tr_count(x) == 0)
        return tr_fill(p, out, tr_integer(0));
    int order[TR_MOST_SLIDING_AXES];
    const int count = order_steps(s, out, x, order);
    int turn = count - 1;
    while (turn > 0 && !is_crossed(out, x, order[turn]))
        turn--;
    const bool only_picks = kind == TR_RESAMPLE_SUM && tr_is_nearest(s->axis[0].rule);
    tr_view done = *x;
    for (int k = 0; k < count; k++) {
        const tr_resample_params step = {.kind = kind,
                                         .compute = compute_of(out),
                                         .axis = order[k],
                                         .how = s->axis[order[k] - (x->rank - s->axes)]};
        tr_view next = *out;
        if (k < count - 1)
            TR_TRY(partial_result(p, &done, out, step.axis, k < turn ? x : out,
                                  only_picks ? x->dtype : step.compute, &next));
        TR_TRY(tr_resample(p, step, (const tr_view *[]){&next, NULL, &done, NULL}));
        done = next;
    }
    return count ? TR_OK : tr_assign(p, out, x);
}

tr_status tr_separable_sum(tr_plan *p, const tr_separable *s, const tr_view *out, const tr_view *x)
{
    return add_sums(p, TR_RESAMPLE_SUM, s, out, x);
}

tr_status tr_separable_spread(tr_plan *p, const tr_separable *s, const tr_view *out,
                              const tr_view *gradient)
{
    return add_sums(p, TR_RESAMPLE_SPREAD, s, out, gradient);
}

// The row-major places along the last axes of x, in a view of its shape.
static tr_status number_places(tr_plan *p, const tr_view *x, int axes, tr_view *index)
{
    tr_view places = {.rank = axes, .dtype = TR_I32};
    tr_view line;
    for (int i = 0; i < axes; i++)
        places.shape[i] = x->shape[x->rank - axes + i];
    TR_TRY(tr_temporary(p, &places));
    tr_join_last_axes(&places, axes, &line);
    *index = tr_expand(&places, x);
    return tr_sequence(p, &line, tr_integer(0), tr_integer(1));
}

// The last axis comes first, so that ties are settled in row-major order. Last axes that stay as
// they are need no step.
static tr_status add_maxima(tr_plan *p, const tr_separable *s, const tr_view *out,
                            const tr_view *indices, tr_view x)
{
    tr_resample_params step = {
        .kind = TR_RESAMPLE_MAX, .compute = compute_of(&x), .axis = x.rank - 1, .index_stride = 1};
    tr_view index = {.slot = TR_NO_SLOT};
    int i = s->axes - 1;
    for (; i > 0 && out->shape[step.axis] == x.shape[step.axis] && tr_changes_nothing(&s->axis[i]);
         i--)
        step.index_stride *= x.shape[step.axis--];
    if (step.index_stride > 1)
        TR_TRY(number_places(p, &x, s->axes - 1 - i, &index));
    for (; i >= 0; i--, step.axis--) {
        tr_view next = *out;
        tr_view next_index = *indices;
        if (i > 0) {
            TR_TRY(partial_result(p, &x, out, step.axis, out, x.dtype, &next));
            TR_TRY(partial_result(p, &x, out, step.axis, out, TR_I32, &next_index));
        }
        step.how = s->axis[i];
        TR_TRY(tr_resample(
            p, step,
            (const tr_view *[]){&next, &next_index, &x, index.slot == TR_NO_SLOT ? NULL : &index}));
        step.index_stride *= x.shape[step.axis];
        x = next;
        index = next_index;
    }
    return TR_OK;
}

tr_status tr_plan_separable_max(tr_plan *p, const tr_separable *s, const tr_view *x,
                                const tr_view *result, tr_view *out, tr_view *indices)
{
    tr_view places = *result;
    places.dtype = TR_I32;
    TR_TRY(tr_output(p, out, result, TR_OUT_EXACT));
    TR_TRY(tr_output(p, indices, &places, TR_OUT_ANY_DTYPE));
    if (tr_count(out) == 0)
        return TR_OK;
    tr_view planes;
    tr_join_last_axes(x, s->axes, &planes);
    if (planes.shape[planes.rank - 1] > INT32_MAX)
        return tr_refuse(p, "%s has shape %s; its pooled axes may hold at most 2^31 - 1 elements",
                         tr_name(p, x), tr_shape_text(x).text);
    return add_maxima(p, s, out, indices, *x);
}

tr_status tr_shape_resized(tr_plan *p, const tr_view *x, int axes, tr_ints size, int64_t least,
                           tr_view *result)
{
    *result = *x;
    TR_TRY(tr_check_rank(p, x, axes + 1, axes + 2));
    if (size.count != axes)
        return tr_refuse(p, "the size has %" PRId64 " values; it must have %d", size.count, axes);
    for (int i = 0, axis = x->rank - axes; i < axes; i++, axis++) {
        if (x->shape[axis] == 0)
            return tr_refuse(p, "%s has shape %s; axis %d, which is resized, is empty",
                             tr_name(p, x), tr_shape_text(x).text, axis);
        if (size.value[i] < least)
            return tr_refuse(p, "the size holds %" PRId64 "; allowed: %" PRId64 " or more",
                             size.value[i], least);
        result->shape[axis] = size.value[i];
    }
    return TR_OK;
}

tr_status tr_shape_resized_like(tr_plan *p, const tr_view *x, int axes, const tr_view *like,
                                tr_view *result)
{
    TR_TRY(tr_check_rank(p, like, axes + 1, axes + 2));
    return tr_shape_resized(p, x, axes, (tr_ints){like->shape + like->rank - axes, axes}, 0,
                            result);
}

tr_status tr_declare_image_gradient(tr_plan *p, const tr_view *gradient, const tr_view *result,
                                    const tr_view *x, tr_view *out)
{
    tr_view shape = *x;
    shape.dtype = gradient->dtype;
    TR_TRY(tr_check_shape(p, gradient, result));
    return tr_output(p, out, &shape, TR_OUT_EXACT);
}
