#include "ops/resize.h"

#include "ops/axes.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"

#include <inttypes.h>
#include <math.h>

// Each result of a smoothing filter adds up its weights afresh for each block that it touches.
static const double MOST_SMOOTHED_SHRINK = 1 << 14;
static const double MOST_SHRINK = 0x1p63;

double tr_widen_scale(double scale)
{
    const double decimal = rint(scale * 1e4) / 1e4;
    return (float)decimal == scale ? decimal : scale;
}

static double scale_of(const tr_upsampling *how, int i, int64_t samples, int64_t results,
                       bool is_f64)
{
    if (!how->aligns_corners && how->scale[i] > 0)
        return 1 / how->scale[i];
    if (how->aligns_corners && results == 1)
        return 0;
    samples -= how->aligns_corners;
    results -= how->aligns_corners;
    return is_f64 ? (double)samples / (double)results : (float)samples / (float)results;
}

static tr_status read_upsampling(tr_plan *p, const tr_view *x, const tr_upsampling *how,
                                 tr_separable *s, tr_view *result)
{
    const bool smooths = how->rule == TR_TAPS_SMOOTH_LINEAR || how->rule == TR_TAPS_SMOOTH_CUBIC;
    const double most = smooths ? MOST_SMOOTHED_SHRINK : MOST_SHRINK;
    TR_TRY(tr_shape_resized(p, x, how->axes, how->size, 1, result));
    s->axes = how->axes;
    for (int i = 0; i < how->axes; i++) {
        double scale = scale_of(how, i, x->shape[2 + i], result->shape[2 + i], x->dtype == TR_F64);
        if (scale > most)
            return tr_refuse(p, "axis %d shrinks by a factor of %g; the limit is %g", 2 + i, scale,
                             most);
        s->axis[i] = (tr_resampling){
            .rule = how->rule, .scale = scale, .aligns_corners = how->aligns_corners};
    }
    return TR_OK;
}

// Whether each axis just repeats its samples. Only a power of two is sure to be exact as a scale.
static bool only_repeats(const tr_separable *s, const tr_view *out, const tr_view *x)
{
    for (int i = 0; i < s->axes; i++) {
        const tr_resampling *how = &s->axis[i];
        const int64_t times = out->shape[2 + i] / x->shape[2 + i];
        if ((how->rule != TR_TAPS_NEAREST && how->rule != TR_TAPS_NEAREST_EXACT) ||
            out->shape[2 + i] != times * x->shape[2 + i] || (times & (times - 1)) ||
            how->scale * (double)times != 1)
            return false;
    }
    return true;
}

static tr_status repeat_samples(tr_plan *p, tr_view out, tr_view x)
{
    for (int axis = x.rank - 1; axis >= 2; axis--) {
        out = tr_split_axis(&out, axis, x.shape[axis]);
        x = tr_insert_axis(&x, axis + 1, 1);
    }
    return tr_assign(p, &out, &x);
}

tr_status tr_plan_upsample(tr_plan *p, const tr_view *x, const tr_upsampling *how, tr_view *out)
{
    tr_separable s;
    tr_view result;
    TR_TRY(tr_check_rank(p, x, 2 + how->axes, 2 + how->axes));
    TR_TRY(read_upsampling(p, x, how, &s, &result));
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    return only_repeats(&s, out, x) ? repeat_samples(p, *out, *x) : tr_separable_sum(p, &s, out, x);
}

tr_status tr_plan_upsample_backward(tr_plan *p, const tr_view *gradient, tr_ints shape,
                                    const tr_upsampling *how, tr_view *out)
{
    tr_view x = {.rank = 2 + how->axes, .dtype = gradient->dtype, .slot = out->slot};
    if (shape.count != x.rank)
        return tr_refuse(p, "inputSize has %" PRId64 " values; it must have %d", shape.count,
                         x.rank);
    for (int axis = 0; axis < x.rank; axis++) {
        x.shape[axis] = shape.value[axis];
        if (x.shape[axis] < 0)
            return tr_refuse(p, "inputSize holds %" PRId64 "; allowed: 0 or more", x.shape[axis]);
    }
    tr_separable s;
    tr_view result;
    TR_TRY(read_upsampling(p, &x, how, &s, &result));
    TR_TRY(tr_declare_image_gradient(p, gradient, &result, &x, out));
    return tr_separable_spread(p, &s, out, gradient);
}

static tr_separable adaptive(int axes)
{
    const tr_resampling how = {.rule = TR_TAPS_ADAPTIVE};
    return (tr_separable){axes, {how, how, how}};
}

tr_status tr_plan_adaptive_average(tr_plan *p, const tr_view *x, int axes, tr_ints size,
                                   tr_view *out)
{
    const tr_separable s = adaptive(axes);
    tr_view result;
    TR_TRY(tr_shape_resized(p, x, axes, size, 0, &result));
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    tr_join_last_axes(out, axes, &result);
    if (result.shape[result.rank - 1] != 1)
        return tr_separable_sum(p, &s, out, x);
    return tr_reduce(p, out, x,
                     (tr_reduce_params){.reduction = TR_REDUCE_MEAN,
                                        .axes = ((1U << axes) - 1) << (x->rank - axes),
                                        .dtype = x->dtype});
}

tr_status tr_plan_adaptive_average_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                            int axes, tr_view *out)
{
    const tr_separable s = adaptive(axes);
    tr_view result;
    TR_TRY(tr_shape_resized_like(p, x, axes, gradient, &result));
    TR_TRY(tr_declare_image_gradient(p, gradient, &result, x, out));
    return tr_separable_spread(p, &s, out, gradient);
}

tr_status tr_plan_adaptive_max(tr_plan *p, const tr_view *x, int axes, tr_ints size, tr_view *out,
                               tr_view *indices)
{
    const tr_separable s = adaptive(axes);
    tr_view result;
    TR_TRY(tr_shape_resized(p, x, axes, size, 0, &result));
    return tr_plan_separable_max(p, &s, x, &result, out, indices);
}
