#include "ops/window.h"

#include "ops/arrange.h"
#include "ops/separable.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"
#include "plan/steps/route.h"
#include "plan/steps/scatter.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_OVERHANG = 1024, MASK_BLOCK = 16, MASK_BLOCK_BYTES = 32 };

// Reads a window over the last axes of x, and shapes its places.
static tr_status read_window(tr_plan *p, const tr_view *x, const tr_pooling *how, tr_sliding *w,
                             tr_view *places)
{
    *places = *x;
    TR_TRY(tr_check_rank(p, x, w->axes + 1, w->axes + 2));
    if (how->kernel.count == 0)
        return tr_refuse(p, "the kernel size has no values; allowed: 1 or %d", w->axes);
    int64_t kernel[TR_MOST_SLIDING_AXES] = {0};
    TR_TRY(tr_read_axis_values(p, "the kernel size", how->kernel, 1, w->axes, kernel));
    for (int i = 0; i < w->axes; i++)
        tr_sliding_axis(w, i)->taps = kernel[i];
    const bool pools = w->params.kind == TR_WINDOW_MAX || w->params.kind == TR_WINDOW_AVERAGE;
    TR_TRY(tr_read_motion(p, how, pools ? kernel : (int64_t[]){1, 1, 1}, w));
    return tr_shape_slid(p, x, w, how->rounds_up, NULL, places);
}

static tr_status read_pooling(tr_plan *p, const tr_view *x, const tr_pooling *how, tr_sliding *w,
                              tr_view *result)
{
    TR_TRY(read_window(p, x, how, w, result));
    for (int i = 0; i < w->axes; i++) {
        const tr_window_axis *a = tr_sliding_axis(w, i);
        int64_t extent = x->shape[x->rank - w->axes + i];
        if (tr_max64(a->before, a->after) > a->taps / 2)
            return tr_refuse(
                p, "the padding is %" PRId64 "; it must be at most half the kernel size, %" PRId64,
                tr_max64(a->before, a->after), a->taps);
        // Each tap costs time, even if it sees only padding.
        if (a->taps - MOST_OVERHANG > extent)
            return tr_refuse(p,
                             "the kernel size is %" PRId64 "; it may exceed the extent of %s, "
                             "%" PRId64 ", by at most %d",
                             a->taps, tr_name(p, x), extent, MOST_OVERHANG);
    }
    return TR_OK;
}

static tr_view by_planes(const tr_view *view)
{
    tr_view images = tr_with_rank(*view, 4, 0);
    return tr_by_groups(&images, images.shape[1]);
}

static bool is_mean_of_planes(tr_sliding *w, const tr_view *x)
{
    for (int i = 0; i < 2; i++) {
        const tr_window_axis *a = tr_sliding_axis(w, i);
        if (a->taps != x->shape[x->rank - 2 + i] || a->before || a->after)
            return false;
    }
    return w->params.kind == TR_WINDOW_AVERAGE && !w->params.divisor;
}

static tr_status pool(tr_plan *p, const tr_view *x, const tr_pooling *how, tr_sliding *w,
                      tr_view *out)
{
    tr_view result;
    TR_TRY(read_pooling(p, x, how, w, &result));
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    if (tr_count(out) == 0)
        return TR_OK;
    if (is_mean_of_planes(w, x))
        return tr_reduce(p, out, x,
                         (tr_reduce_params){.reduction = TR_REDUCE_MEAN,
                                            .axes = 3U << (x->rank - 2),
                                            .dtype = x->dtype});
    bool fits_f32 = x->dtype == TR_F32 || tr_dtype_size(x->dtype) <= 2;
    w->params.compute = fits_f32 ? TR_F32 : TR_F64;
    const tr_view outputs = by_planes(out);
    const tr_view inputs = by_planes(x);
    return tr_window(p, &w->params, &outputs, &inputs, NULL, NULL);
}

tr_status tr_plan_max_pool(tr_plan *p, const tr_view *x, const tr_pooling *how, tr_view *out)
{
    tr_sliding w = tr_new_sliding(TR_WINDOW_MAX, 2);
    if (tr_dtype_in(x->dtype, TR_FLOATS))
        w.params.padding = -INFINITY;
    else if (tr_dtype_in(x->dtype, TR_SIGNED))
        w.params.padding = -ldexp(1, 8 * (int)tr_dtype_size(x->dtype) - 1);
    return pool(p, x, how, &w, out);
}

// The same window, taken an axis at a time.
static tr_status read_separable(tr_plan *p, const tr_view *x, const tr_pooling *how, tr_sliding w,
                                tr_separable *s, tr_view *result)
{
    TR_TRY(read_pooling(p, x, how, &w, result));
    s->axes = w.axes;
    for (int i = 0; i < w.axes; i++)
        s->axis[i] = (tr_resampling){.rule = TR_TAPS_WINDOW,
                                     .window = *tr_sliding_axis(&w, i),
                                     .divisor = i == 0 ? w.params.divisor : w.params.divisor != 0,
                                     .counts_padding = w.params.counts_padding};
    return TR_OK;
}

static tr_sliding new_average(const tr_averaging *average)
{
    tr_sliding w = tr_new_sliding(TR_WINDOW_AVERAGE, average->axes);
    w.params.counts_padding = average->counts_padding;
    w.params.divisor = average->divisor;
    return w;
}

tr_status tr_plan_average_pool(tr_plan *p, const tr_view *x, const tr_averaging *how, tr_view *out)
{
    tr_sliding w = new_average(how);
    if (how->axes == 2)
        return pool(p, x, &how->window, &w, out);
    tr_separable s;
    tr_view result;
    TR_TRY(read_separable(p, x, &how->window, w, &s, &result));
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    return tr_separable_sum(p, &s, out, x);
}

tr_status tr_plan_average_pool_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                        const tr_averaging *how, tr_view *out)
{
    tr_separable s;
    tr_view result;
    TR_TRY(read_separable(p, x, &how->window, new_average(how), &s, &result));
    TR_TRY(tr_declare_image_gradient(p, gradient, &result, x, out));
    return tr_separable_spread(p, &s, out, gradient);
}

tr_status tr_plan_max_pool_indices(tr_plan *p, const tr_view *x, int axes, const tr_pooling *how,
                                   tr_view *out, tr_view *indices)
{
    tr_separable s;
    tr_view result;
    TR_TRY(read_separable(p, x, how, tr_new_sliding(TR_WINDOW_MAX, axes), &s, &result));
    return tr_plan_separable_max(p, &s, x, &result, out, indices);
}

// Writes each element of `values` to the place in its plane of `out` that its index names, over
// zeros. Those for one place are added up, or else the last stays.
static tr_status place(tr_plan *p, const tr_view *out, const tr_view *values,
                       const tr_view *indices, int axes, bool adds)
{
    if (tr_count(out) == 0 || tr_count(values) == 0)
        return tr_fill(p, out, tr_integer(0));
    const int first = out->rank - axes;
    tr_view planes = *out;
    tr_view flat[3];
    if (!tr_merge_in_place(out, first, axes, &flat[0])) {
        TR_TRY(tr_temporary(p, &planes));
        tr_merge_in_place(&planes, first, axes, &flat[0]);
    }
    TR_TRY(tr_merge_axes(p, values, first, axes, &flat[1]));
    TR_TRY(tr_merge_axes(p, indices, first, axes, &flat[2]));
    if (adds) {
        TR_TRY(tr_route(p, &flat[0], &flat[1], &flat[2]));
    } else {
        TR_TRY(tr_fill(p, &planes, tr_integer(0)));
        TR_TRY(tr_scatter(p, &flat[0], &flat[1], &flat[2], first, TR_SCATTER_REPLACE));
    }
    return planes.slot == out->slot ? TR_OK : tr_assign(p, out, &planes);
}

static tr_status route_gradient(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                const tr_view *indices, int axes, const tr_view *result,
                                tr_view *out)
{
    TR_TRY(tr_check_shape(p, indices, result));
    TR_TRY(tr_declare_image_gradient(p, gradient, result, x, out));
    return place(p, out, gradient, indices, axes, true);
}

tr_status tr_plan_max_pool_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                    const tr_view *indices, int axes, const tr_pooling *how,
                                    tr_view *out)
{
    tr_sliding w = tr_new_sliding(TR_WINDOW_MAX, axes);
    tr_view result;
    TR_TRY(read_pooling(p, x, how, &w, &result));
    return route_gradient(p, gradient, x, indices, axes, &result, out);
}

tr_status tr_plan_adaptive_max_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                        const tr_view *indices, int axes, tr_view *out)
{
    tr_view result;
    TR_TRY(tr_shape_resized_like(p, x, axes, gradient, &result));
    return route_gradient(p, gradient, x, indices, axes, &result, out);
}

// The mask that the clients allocate for a result: [..., taps, 32 * (blocks of 16 places + 1)].
static tr_status shape_mask(tr_plan *p, const tr_view *result, tr_ints kernel, tr_view *mask)
{
    const int rows = result->rank - 2;
    int64_t places;
    *mask = *result;
    mask->dtype = TR_I8;
    mask->shape[rows] = kernel.value[0] * kernel.value[kernel.count - 1];
    if (__builtin_mul_overflow(result->shape[rows], result->shape[rows + 1], &places) ||
        __builtin_mul_overflow(tr_ceil_div(places, MASK_BLOCK) + 1, MASK_BLOCK_BYTES,
                               &mask->shape[rows + 1]))
        return tr_refuse(p, "the mask for a result of shape %s has an extent of 2^63 or more",
                         tr_shape_text(result).text);
    return TR_OK;
}

tr_status tr_plan_max_pool_mask(tr_plan *p, const tr_view *x, const tr_pooling *how, tr_view *out,
                                tr_view *mask)
{
    tr_view shape;
    TR_TRY(tr_plan_max_pool(p, x, how, out));
    TR_TRY(shape_mask(p, out, how->kernel, &shape));
    TR_TRY(tr_output(p, mask, &shape, TR_OUT_EXACT));
    return tr_fill(p, mask, tr_integer(0));
}

tr_status tr_plan_max_pool_mask_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                         const tr_view *mask, const tr_pooling *how, tr_view *out)
{
    tr_separable s;
    tr_view maxima;
    tr_view shape;
    TR_TRY(read_separable(p, x, how, tr_new_sliding(TR_WINDOW_MAX, 2), &s, &maxima));
    TR_TRY(shape_mask(p, &maxima, how->kernel, &shape));
    TR_TRY(tr_check_shape(p, mask, &shape));
    tr_view indices = maxima;
    indices.dtype = TR_I32;
    TR_TRY(tr_temporary(p, &maxima));
    TR_TRY(tr_temporary(p, &indices));
    TR_TRY(tr_plan_separable_max(p, &s, x, &maxima, &maxima, &indices));
    return route_gradient(p, gradient, x, &indices, 2, &maxima, out);
}

tr_status tr_plan_max_unpool(tr_plan *p, const tr_view *x, const tr_view *indices, int axes,
                             tr_ints size, tr_view *out)
{
    tr_view result;
    TR_TRY(tr_shape_resized(p, x, axes, size, 1, &result));
    TR_TRY(tr_check_shape(p, indices, x));
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    return place(p, out, x, indices, axes, false);
}

// Columns [..., channels * taps, places] with the step's axes.
static tr_view by_taps(const tr_view *columns, int64_t rows, int64_t channels)
{
    const tr_view planes = tr_with_rank(tr_split_axis(columns, columns->rank - 1, rows), 4, 0);
    return tr_by_groups(&planes, channels);
}

tr_status tr_plan_unfold(tr_plan *p, const tr_view *x, const tr_pooling *how, tr_view *out)
{
    tr_sliding w = tr_new_sliding(TR_WINDOW_UNFOLD, 2);
    tr_view places;
    TR_TRY(read_window(p, x, how, &w, &places));
    int axis = x->rank - 3; // of the channels
    tr_view result = tr_drop_axis(&places, axis + 2);
    int64_t taps = tr_sliding_axis(&w, 0)->taps * tr_sliding_axis(&w, 1)->taps;
    if (__builtin_mul_overflow(x->shape[axis], taps, &result.shape[axis]) ||
        __builtin_mul_overflow(places.shape[axis + 1], places.shape[axis + 2],
                               &result.shape[axis + 1]))
        return tr_refuse(p, "the result for %s of shape %s has an extent of 2^63 or more",
                         tr_name(p, x), tr_shape_text(x).text);
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    if (tr_count(out) == 0)
        return TR_OK;
    w.params.compute = x->dtype;
    const tr_view outputs = by_taps(out, places.shape[axis + 1], x->shape[axis]);
    const tr_view inputs = by_planes(x);
    return tr_window(p, &w.params, &outputs, &inputs, NULL, NULL);
}

tr_status tr_plan_fold(tr_plan *p, const tr_view *x, tr_ints size, const tr_pooling *how,
                       tr_view *out)
{
    TR_TRY(tr_check_rank(p, x, 2, 3));
    const int axis = x->rank - 2; // of the channels
    tr_sliding w = tr_new_sliding(TR_WINDOW_FOLD, 2);
    const tr_view planes = tr_insert_axis(x, x->rank, 1);
    tr_view result;
    tr_view places;
    TR_TRY(tr_shape_resized(p, &planes, 2, size, 1, &result));
    TR_TRY(read_window(p, &result, how, &w, &places));
    const int64_t taps = tr_sliding_axis(&w, 0)->taps * tr_sliding_axis(&w, 1)->taps;
    const int64_t count = tr_capped_mul(places.shape[axis + 1], places.shape[axis + 2]);
    if (x->shape[axis] % taps != 0 || x->shape[axis + 1] != count)
        return tr_refuse(p,
                         "%s has shape %s; it must end in [channels * %" PRId64 ",%" PRId64
                         "], by the kernel's taps and places",
                         tr_name(p, x), tr_shape_text(x).text, taps, count);
    result.shape[axis] /= taps;
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    if (tr_count(out) == 0)
        return TR_OK;
    w.params.compute = tr_compute_dtype(x->dtype);
    const tr_view outputs = by_planes(out);
    const tr_view inputs = by_taps(x, places.shape[axis + 1], result.shape[axis]);
    return tr_window(p, &w.params, &outputs, &inputs, NULL, NULL);
}
