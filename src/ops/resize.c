#include "ops/resize.h"

#include "ops/arrange.h"
#include "plan/steps/gather.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"

#include <inttypes.h>
#include <math.h>

// Each result of a smoothing filter adds up its weights afresh for each block that it touches.
static const double MOST_SMOOTHED_SHRINK = 1 << 14;
static const double MOST_SHRINK = 0x1p63;
enum { MOST_LISTED_PLACES = 2048 };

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
        if (!tr_is_nearest(how->rule) || out->shape[2 + i] != times * x->shape[2 + i] ||
            (times & (times - 1)) || how->scale * (double)times != 1)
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

// Whether the nearest samples are best picked as whole pixels, in one pass. If so, `pixels` is x
// with its resized axes as one.
static bool picks_pixels(const tr_separable *s, const tr_view *out, const tr_view *x,
                         tr_view *pixels)
{
    for (int axis = 2; axis < x->rank; axis++)
        if (out->shape[axis] > MOST_LISTED_PLACES)
            return false;
    return tr_is_nearest(s->axis[0].rule) && s->axes > 1 && x->shape[1] > 1 && x->stride[1] == 1 &&
           out->stride[1] == 1 && tr_count(out) > 0 && tr_merge_in_place(x, 2, s->axes, pixels);
}

// The nearest sample to each result along an axis, times the pixels of x from one to the next.
static tr_status list_nearest(tr_plan *p, const tr_separable *s, const tr_view *out,
                              const tr_view *x, int axis, tr_view *list)
{
    const tr_resample_params r = {.compute = x->dtype == TR_F64 ? TR_F64 : TR_F32,
                                  .how = s->axis[axis - 2],
                                  .samples = x->shape[axis],
                                  .results = out->shape[axis]};
    const bool stays = r.samples == r.results && tr_changes_nothing(&r.how);
    int64_t pixel[MOST_LISTED_PLACES];
    int64_t apart = 1;
    for (int inner = axis + 1; inner < x->rank; inner++)
        apart *= x->shape[inner];
    for (int64_t i = 0; i < r.results; i++)
        pixel[i] = (stays ? i : tr_taps_of(&r, i).first) * apart;
    *list = tr_vector_form(TR_I64, r.results);
    TR_TRY(tr_constant(p, list, pixel));
    *list = tr_with_rank(*list, x->rank - axis, 1);
    return TR_OK;
}

static tr_status pick_pixels(tr_plan *p, const tr_separable *s, const tr_view *out,
                             const tr_view *x, const tr_view *pixels)
{
    tr_view index;
    TR_TRY(list_nearest(p, s, out, x, x->rank - 1, &index));
    for (int axis = x->rank - 2; axis >= 2; axis--) {
        const tr_view inner = index;
        tr_view outer;
        TR_TRY(list_nearest(p, s, out, x, axis, &outer));
        TR_TRY(tr_temporary_like(p, tr_insert_axis(&inner, 0, out->shape[axis]), TR_I64, &index));
        TR_TRY(tr_map(p, TR_FN_add, TR_I64, &index, TR_INPUTS(&outer, &inner)));
    }
    const tr_view first = tr_entry(pixels, 2, 0);
    const tr_view source = tr_spread(&first, 0, out);
    index = tr_expand(&index, out);
    return tr_gather(p, out, &source, &index,
                     (tr_gather_params){.stride = pixels->stride[2], .limit = pixels->shape[2]});
}

tr_status tr_plan_upsample(tr_plan *p, const tr_view *x, const tr_upsampling *how, tr_view *out)
{
    tr_separable s;
    tr_view result;
    TR_TRY(tr_check_rank(p, x, 2 + how->axes, 2 + how->axes));
    TR_TRY(read_upsampling(p, x, how, &s, &result));
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    if (only_repeats(&s, out, x))
        return repeat_samples(p, *out, *x);
    tr_view pixels;
    return picks_pixels(&s, out, x, &pixels) ? pick_pixels(p, &s, out, x, &pixels)
                                             : tr_separable_sum(p, &s, out, x);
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
