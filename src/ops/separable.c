#include "ops/separable.h"

#include "ops/axes.h"
#include "ops/gradient.h"
#include "plan/steps/map.h"

#include <inttypes.h>

// Whether an axis that keeps its extent is left as it is.
static bool changes_nothing(const tr_resampling *how)
{
    if (how->rule == TR_TAPS_WINDOW)
        return how->window.taps == 1 && how->window.stride == 1 &&
               how->divisor == (how->divisor != 0);
    const bool heeds_scale = how->rule == TR_TAPS_CUBIC || how->rule == TR_TAPS_NEAREST_EXACT;
    return !heeds_scale || how->scale == 1 || how->aligns_corners;
}

// Lists the axes that need a step. The last is the dearest, since it is transposed, so it comes
// when the others are at their shortest.
static int order_steps(const tr_separable *s, const tr_view *out, const tr_view *x, int *order)
{
    enum { SHRINKING, LAST, GROWING };
    int count = 0;
    for (int turn = SHRINKING; turn <= GROWING; turn++) {
        for (int i = s->axes - 1, axis = x->rank - 1; i >= 0; i--, axis--) {
            int own = out->shape[axis] < x->shape[axis] ? SHRINKING : GROWING;
            if ((i == s->axes - 1 ? LAST : own) == turn &&
                !(out->shape[axis] == x->shape[axis] && changes_nothing(&s->axis[i])))
                order[count++] = i;
        }
    }
    return count;
}

static tr_dtype compute_of(const tr_view *x)
{
    return x->dtype == TR_F64 ? TR_F64 : TR_F32;
}

// A temporary like `x`, with the extent of `out` along an axis.
static tr_status partial_result(tr_plan *p, const tr_view *x, const tr_view *out, int axis,
                                tr_dtype dtype, tr_view *partial)
{
    *partial = *x;
    partial->shape[axis] = out->shape[axis];
    partial->dtype = dtype;
    return tr_temporary(p, partial);
}

static tr_status add_sums(tr_plan *p, tr_resample_kind kind, const tr_separable *s,
                          const tr_view *out, tr_view x)
{
    if (tr_count(out) == 0 || tr_count(&x) == 0)
        return tr_fill(p, out, tr_integer(0));
    int order[TR_MOST_SLIDING_AXES];
    const int count = order_steps(s, out, &x, order);
    for (int k = 0; k < count; k++) {
        const tr_resample_params step = {.kind = kind,
                                         .compute = compute_of(out),
                                         .axis = x.rank - s->axes + order[k],
                                         .how = s->axis[order[k]]};
        tr_view next = *out;
        if (k < count - 1)
            TR_TRY(partial_result(p, &x, out, step.axis, step.compute, &next));
        TR_TRY(tr_resample(p, step, (const tr_view *[]){&next, NULL, &x, NULL}));
        x = next;
    }
    return count ? TR_OK : tr_assign(p, out, &x);
}

tr_status tr_separable_sum(tr_plan *p, const tr_separable *s, const tr_view *out, const tr_view *x)
{
    return add_sums(p, TR_RESAMPLE_SUM, s, out, *x);
}

tr_status tr_separable_spread(tr_plan *p, const tr_separable *s, const tr_view *out,
                              const tr_view *gradient)
{
    return add_sums(p, TR_RESAMPLE_SPREAD, s, out, *gradient);
}

// The last axis comes first, so that ties are settled in row-major order.
static tr_status add_maxima(tr_plan *p, const tr_separable *s, const tr_view *out,
                            const tr_view *indices, tr_view x)
{
    tr_resample_params step = {
        .kind = TR_RESAMPLE_MAX, .compute = compute_of(&x), .axis = x.rank - 1, .index_stride = 1};
    tr_view index = {.slot = TR_NO_SLOT};
    for (int i = s->axes - 1; i >= 0; i--, step.axis--) {
        tr_view next = *out;
        tr_view next_index = *indices;
        if (i > 0) {
            TR_TRY(partial_result(p, &x, out, step.axis, x.dtype, &next));
            TR_TRY(partial_result(p, &x, out, step.axis, TR_I32, &next_index));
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
