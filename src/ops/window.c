#include "ops/window.h"

#include "ops/axes.h"
#include "plan/steps/map.h"
#include "plan/steps/matmul.h"
#include "plan/steps/reduce.h"
#include "plan/steps/window.h"

#include <inttypes.h>
#include <math.h>

__extension__ typedef __int128 wide;

enum { MOST_AXES = 3, MOST_OVERHANG = 1024 };
static const int64_t MOST_ATTRIBUTE = INT32_MAX;
static const int64_t MOST_PADDED_EXTENT = (int64_t)1 << 61;

// The window over the last `axes` axes of x.
typedef struct {
    tr_window_params params;
    int axes;
} window;

static window new_window(tr_window_kind kind, int axes)
{
    window w = {{.kind = kind}, axes};
    for (int axis = 0; axis < TR_WINDOW_AXES; axis++)
        w.params.axis[axis] = (tr_window_axis){.taps = 1, .stride = 1, .dilation = 1};
    return w;
}

static tr_window_axis *axis_of(window *w, int i)
{
    return &w->params.axis[TR_WINDOW_AXES - w->axes + i];
}

// Spreads an attribute over `count` values. One that is absent or empty leaves them as they are.
static tr_status read_values(tr_plan *p, const char *name, tr_ints given, int64_t least, int count,
                             int64_t *value)
{
    if (given.count > 1 && given.count != count)
        return tr_refuse(p, "%s has %" PRId64 " values; allowed: 1, or one for each of the %d axes",
                         name, given.count, count);
    for (int i = 0; i < count && given.count; i++) {
        value[i] = given.value[given.count == 1 ? 0 : i];
        if (value[i] < least || value[i] > MOST_ATTRIBUTE)
            return tr_refuse(p, "%s is %" PRId64 "; allowed: %" PRId64 " to %" PRId64, name,
                             value[i], least, MOST_ATTRIBUTE);
    }
    return TR_OK;
}

// `stride` holds the default strides.
static tr_status read_motion(tr_plan *p, const tr_pooling *how, int64_t *stride, window *w)
{
    int64_t dilation[MOST_AXES] = {1, 1, 1};
    int64_t padding[2 * MOST_AXES] = {0};
    int sides = how->padding.count == 2 * (int64_t)w->axes ? 2 : 1;
    TR_TRY(read_values(p, "the stride", how->stride, 1, w->axes, stride));
    TR_TRY(read_values(p, "the dilation", how->dilation, 1, w->axes, dilation));
    TR_TRY(read_values(p, "the padding", how->padding, 0, sides * w->axes, padding));
    for (int i = 0; i < w->axes; i++) {
        tr_window_axis *a = axis_of(w, i);
        *a = (tr_window_axis){a->taps, stride[i], dilation[i], padding[(int64_t)sides * i],
                              padding[sides * i + sides - 1]};
    }
    return TR_OK;
}

static wide span_of(const tr_window_axis *a)
{
    return (wide)(a->taps - 1) * a->dilation + 1;
}

// The number of places of a window. PyTorch drops a last one that would start past x.
static wide count_places(const tr_window_axis *a, int64_t extent, bool rounds_up)
{
    wide room = (wide)extent + a->before + a->after - span_of(a) + (rounds_up ? a->stride - 1 : 0);
    if (room < 0)
        return 0;
    wide last = room / a->stride;
    return rounds_up && last * a->stride >= (wide)extent + a->before ? last : last + 1;
}

// Gives the last axes of `result`, which has x's rank, their extents. `extra` is the output padding
// of a transposed convolution.
static tr_status shape_result(tr_plan *p, const tr_view *x, window *w, bool rounds_up,
                              const int64_t *extra, tr_view *result)
{
    for (int i = 0, axis = x->rank - w->axes; i < w->axes; i++, axis++) {
        tr_window_axis *a = axis_of(w, i);
        int64_t extent = x->shape[axis];
        if (extent == 0)
            return tr_refuse(p, "%s has shape %s; axis %d, which the kernel slides over, is empty",
                             tr_name(p, x), tr_shape_text(x).text, axis);
        wide reach = extra ? (wide)(extent - 1) * a->stride + span_of(a) + extra[i] : extent;
        if (reach > MOST_PADDED_EXTENT)
            return tr_refuse(p, "along axis %d the kernel covers more than 2^61 elements", axis);
        wide places = extra ? reach - a->before - a->after : count_places(a, extent, rounds_up);
        if (places < 1)
            return tr_refuse(p,
                             "axis %d of %s has extent %" PRId64 ", which leaves no output for a "
                             "kernel of %" PRId64 " with dilation %" PRId64 " and padding %" PRId64
                             " and %" PRId64,
                             axis, tr_name(p, x), extent, a->taps, a->dilation, a->before,
                             a->after);
        result->shape[axis] = (int64_t)places;
        // A window that never moves may have any stride, and this one is the simplest.
        if (!extra && places == 1)
            a->stride = a->dilation;
    }
    return TR_OK;
}

static tr_view with_rank(tr_view view, int rank, int inserted_axis)
{
    while (view.rank < rank)
        view = tr_insert_axis(&view, inserted_axis, 1);
    return view;
}

// [N, C, ...] as the step's [group, channel, N, depth, height, width].
static tr_view by_groups(const tr_view *view, int64_t groups)
{
    tr_view images_second = tr_swap_axes(view, 0, 1);
    return with_rank(tr_split_axis(&images_second, 0, groups), TR_WINDOW_AXES, TR_AXIS_DEPTH);
}

static tr_status check_channels(tr_plan *p, const tr_view *x, const tr_view *weight,
                                const tr_view *bias, const tr_convolution *how, int64_t *channels)
{
    wide grouped = (wide)weight->shape[1] * how->groups;
    if (weight->shape[0] % how->groups != 0 || grouped > INT64_MAX)
        return tr_refuse(p, "%s has shape %s, which does not make %" PRId64 " groups",
                         tr_name(p, weight), tr_shape_text(weight).text, how->groups);
    int64_t inputs = how->is_transposed ? weight->shape[0] : (int64_t)grouped;
    *channels = how->is_transposed ? (int64_t)grouped : weight->shape[0];
    if (x->shape[1] != inputs)
        return tr_refuse(
            p, "%s has %" PRId64 " channels; a %s of shape %s in %" PRId64 " groups needs %" PRId64,
            tr_name(p, x), x->shape[1], tr_name(p, weight), tr_shape_text(weight).text, how->groups,
            inputs);
    if (bias && (bias->rank != 1 || bias->shape[0] != *channels))
        return tr_refuse(p, "%s has shape %s; it must be [%" PRId64 "], as the output's channels",
                         tr_name(p, bias), tr_shape_text(bias).text, *channels);
    return TR_OK;
}

static tr_status read_convolution(tr_plan *p, const tr_view *weight, const tr_convolution *how,
                                  window *w, int64_t *extra)
{
    const tr_pooling motion = {
        .stride = how->stride, .padding = how->padding, .dilation = how->dilation};
    TR_TRY(read_motion(p, &motion, (int64_t[]){1, 1, 1}, w));
    TR_TRY(read_values(p, "the output padding", how->output_padding, 0, w->axes, extra));
    for (int i = 0; i < w->axes; i++) {
        tr_window_axis *a = axis_of(w, i);
        a->taps = weight->shape[2 + i];
        if (a->taps == 0)
            return tr_refuse(p, "%s has shape %s; its kernel must not be empty", tr_name(p, weight),
                             tr_shape_text(weight).text);
        if (extra[i] && !how->is_transposed)
            return tr_refuse(p, "the output padding is %" PRId64 "; it must be 0 unless transposed",
                             extra[i]);
        if (extra[i] >= tr_max64(a->stride, a->dilation))
            return tr_refuse(p,
                             "the output padding is %" PRId64 "; it must be less than the stride, "
                             "%" PRId64 ", or the dilation, %" PRId64,
                             extra[i], a->stride, a->dilation);
    }
    return TR_OK;
}

// The step's [group, channel, N, ...] as [N, group, channel, places], if the places make one axis.
static bool as_matrices(const tr_view *view, tr_view *matrices)
{
    *matrices = tr_swap_axes(view, TR_AXIS_CHANNEL, TR_AXIS_IMAGE);
    *matrices = tr_swap_axes(matrices, 0, 1);
    matrices->rank = 4;
    int64_t count = 1;
    int64_t stride = 0;
    for (int axis = TR_AXIS_WIDTH; axis >= TR_AXIS_DEPTH; count *= view->shape[axis--]) {
        stride = count == 1 ? view->stride[axis] : stride;
        if (view->shape[axis] > 1 && view->stride[axis] != (wide)stride * count)
            return false;
    }
    matrices->shape[3] = count;
    matrices->stride[3] = stride;
    return true;
}

static bool is_pointwise(const tr_window_params *params)
{
    for (int axis = TR_AXIS_DEPTH; axis < TR_WINDOW_AXES; axis++) {
        const tr_window_axis *a = &params->axis[axis];
        if (a->taps > 1 || a->stride > 1 || a->before || a->after)
            return false;
    }
    return true;
}

// The views have the step's axes.
static tr_status convolve(tr_plan *p, const tr_window_params *params, const tr_view *out,
                          const tr_view *x, const tr_view *weights, const tr_view *bias)
{
    if (x->shape[TR_AXIS_CHANNEL] == 0)
        return bias ? tr_assign(p, out, bias) : tr_fill(p, out, tr_integer(0));
    tr_view matrix[3];
    if (!is_pointwise(params) || !as_matrices(out, &matrix[0]) || !as_matrices(x, &matrix[1]) ||
        matrix[0].shape[3] != matrix[1].shape[3] || (bias && !as_matrices(bias, &matrix[2])))
        return tr_window(p, params, out, x, weights, bias);
    tr_view factors = *weights;
    factors.rank = 3;
    return tr_matmul(p, &matrix[0], &factors, &matrix[1],
                     &(tr_matmul_extras){.bias = bias ? &matrix[2] : NULL});
}

tr_status tr_plan_convolution(tr_plan *p, const tr_view *x, const tr_view *weight,
                              const tr_view *bias, const tr_convolution *how, tr_view *out)
{
    if (x->rank < 3 || x->rank > 2 + MOST_AXES || weight->rank != x->rank)
        return tr_refuse(p, "%s has rank %d and %s rank %d; both must be 3, 4 or 5", tr_name(p, x),
                         x->rank, tr_name(p, weight), weight->rank);
    window w =
        new_window(how->is_transposed ? TR_WINDOW_TRANSPOSED : TR_WINDOW_CONVOLVE, x->rank - 2);
    int64_t extra[MOST_AXES] = {0};
    tr_view result = *x;
    TR_TRY(read_convolution(p, weight, how, &w, extra));
    TR_TRY(check_channels(p, x, weight, bias, how, &result.shape[1]));
    TR_TRY(shape_result(p, x, &w, false, how->is_transposed ? extra : NULL, &result));
    result.dtype = tr_promote(tr_promote(x->dtype, weight->dtype), (bias ? bias : x)->dtype);
    TR_TRY(tr_output(p, out, &result, TR_OUT_CASTS));
    if (tr_count(out) == 0)
        return TR_OK;

    const tr_view outputs = by_groups(out, how->groups);
    const tr_view inputs = by_groups(x, how->groups);
    tr_view weights = with_rank(tr_split_axis(weight, 0, how->groups), TR_WINDOW_AXES + 1, 3);
    if (how->is_transposed)
        weights = tr_swap_axes(&weights, 1, 2);
    tr_view biases;
    if (bias) {
        biases = with_rank(tr_split_axis(bias, 0, how->groups), TR_WINDOW_AXES, TR_AXIS_IMAGE);
        biases = tr_expand(&biases, &outputs);
    }
    w.params.axis[TR_AXIS_CHANNEL].taps = inputs.shape[TR_AXIS_CHANNEL];
    w.params.compute = tr_compute_dtype(tr_promote(result.dtype, out->dtype));
    return convolve(p, &w.params, &outputs, &inputs, &weights, bias ? &biases : NULL);
}

// Reads a window over the last two axes of x, and shapes the result of a pooling.
static tr_status read_pooling(tr_plan *p, const tr_view *x, const tr_pooling *how, window *w,
                              tr_view *result)
{
    TR_TRY(tr_check_rank(p, x, 3, 4));
    if (how->kernel.count == 0)
        return tr_refuse(p, "the kernel size has no values; allowed: 1 or 2");
    int64_t kernel[2] = {0};
    TR_TRY(read_values(p, "the kernel size", how->kernel, 1, 2, kernel));
    for (int i = 0; i < 2; i++)
        axis_of(w, i)->taps = kernel[i];
    TR_TRY(read_motion(p, how, w->params.kind == TR_WINDOW_UNFOLD ? (int64_t[]){1, 1} : kernel, w));
    *result = *x;
    return shape_result(p, x, w, how->rounds_up, NULL, result);
}

static tr_view by_planes(const tr_view *view)
{
    tr_view images = with_rank(*view, 4, 0);
    return by_groups(&images, images.shape[1]);
}

static bool is_mean_of_planes(window *w, const tr_view *x)
{
    for (int i = 0; i < 2; i++) {
        const tr_window_axis *a = axis_of(w, i);
        if (a->taps != x->shape[x->rank - 2 + i] || a->before || a->after)
            return false;
    }
    return w->params.kind == TR_WINDOW_AVERAGE && !w->params.divisor;
}

static tr_status pool(tr_plan *p, const tr_view *x, const tr_pooling *how, window *w, tr_view *out)
{
    tr_view result;
    TR_TRY(read_pooling(p, x, how, w, &result));
    for (int i = 0; i < 2; i++) {
        const tr_window_axis *a = axis_of(w, i);
        int64_t extent = x->shape[x->rank - 2 + i];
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

tr_status tr_plan_average_pool(tr_plan *p, const tr_view *x, const tr_pooling *how,
                               bool counts_padding, int64_t divisor, tr_view *out)
{
    window w = new_window(TR_WINDOW_AVERAGE, 2);
    w.params.counts_padding = counts_padding;
    w.params.divisor = divisor;
    return pool(p, x, how, &w, out);
}

tr_status tr_plan_max_pool(tr_plan *p, const tr_view *x, const tr_pooling *how, tr_view *out)
{
    window w = new_window(TR_WINDOW_MAX, 2);
    if (tr_dtype_in(x->dtype, TR_FLOATS))
        w.params.padding = -INFINITY;
    else if (tr_dtype_in(x->dtype, TR_SIGNED))
        w.params.padding = -ldexp(1, 8 * (int)tr_dtype_size(x->dtype) - 1);
    return pool(p, x, how, &w, out);
}

tr_status tr_plan_unfold(tr_plan *p, const tr_view *x, const tr_pooling *how, tr_view *out)
{
    window w = new_window(TR_WINDOW_UNFOLD, 2);
    tr_view places;
    TR_TRY(read_pooling(p, x, how, &w, &places));
    int axis = x->rank - 3; // of the channels
    tr_view result = tr_drop_axis(&places, axis + 2);
    int64_t taps = axis_of(&w, 0)->taps * axis_of(&w, 1)->taps;
    if (__builtin_mul_overflow(x->shape[axis], taps, &result.shape[axis]) ||
        __builtin_mul_overflow(places.shape[axis + 1], places.shape[axis + 2],
                               &result.shape[axis + 1]))
        return tr_refuse(p, "the result for %s of shape %s has an extent of 2^63 or more",
                         tr_name(p, x), tr_shape_text(x).text);
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    if (tr_count(out) == 0)
        return TR_OK;
    w.params.compute = x->dtype;
    const tr_view rows = with_rank(tr_split_axis(out, axis + 1, places.shape[axis + 1]), 4, 0);
    const tr_view outputs = by_groups(&rows, x->shape[axis]);
    const tr_view inputs = by_planes(x);
    return tr_window(p, &w.params, &outputs, &inputs, NULL, NULL);
}
