#include "ops/convolution.h"

#include "ops/gradient.h"
#include "ops/sliding.h"
#include "plan/steps/map.h"
#include "plan/steps/matmul.h"

#include <inttypes.h>

// The values of cubeMathType that do not allow a lower precision.
enum { KEEP_DTYPE = 0, ADD_IN_F32 = 4 };
enum { MOST_PHASES = 16 };

static tr_status check_channels(tr_plan *p, const tr_view *x, const tr_view *weight,
                                const tr_view *bias, const tr_convolution *how, int64_t *channels)
{
    int64_t grouped;
    if (__builtin_mul_overflow(weight->shape[1], how->groups, &grouped) ||
        weight->shape[0] % how->groups != 0)
        return tr_refuse(p, "%s has shape %s, which does not make %" PRId64 " groups",
                         tr_name(p, weight), tr_shape_text(weight).text, how->groups);
    int64_t inputs = how->is_transposed ? weight->shape[0] : grouped;
    *channels = how->is_transposed ? grouped : weight->shape[0];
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
                                  tr_sliding *w, int64_t *extra)
{
    const tr_pooling motion = {
        .stride = how->stride, .padding = how->padding, .dilation = how->dilation};
    TR_TRY(tr_read_motion(p, &motion, (int64_t[]){1, 1, 1}, w));
    TR_TRY(tr_read_axis_values(p, "the output padding", how->output_padding, 0, w->axes, extra));
    for (int i = 0; i < w->axes; i++) {
        tr_window_axis *a = tr_sliding_axis(w, i);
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

// A checked convolution.
typedef struct {
    tr_sliding window;
    int64_t groups;
    tr_view result;
} layer;

static tr_status read_layer(tr_plan *p, const tr_view *x, const tr_view *weight,
                            const tr_view *bias, const tr_convolution *how, layer *l)
{
    *l = (layer){
        tr_new_sliding(how->is_transposed ? TR_WINDOW_TRANSPOSED : TR_WINDOW_CONVOLVE, x->rank - 2),
        how->groups, *x};
    if (x->rank < 3 || x->rank > 2 + TR_MOST_SLIDING_AXES || weight->rank != x->rank)
        return tr_refuse(p, "%s has rank %d and %s rank %d; both must be 3, 4 or 5", tr_name(p, x),
                         x->rank, tr_name(p, weight), weight->rank);
    int64_t extra[TR_MOST_SLIDING_AXES] = {0};
    TR_TRY(read_convolution(p, weight, how, &l->window, extra));
    TR_TRY(check_channels(p, x, weight, bias, how, &l->result.shape[1]));
    l->window.params.may_regroup = how->math_type != KEEP_DTYPE && how->math_type != ADD_IN_F32;
    l->result.dtype = tr_promote(tr_promote(x->dtype, weight->dtype), (bias ? bias : x)->dtype);
    return tr_shape_slid(p, x, &l->window, false, how->is_transposed ? extra : NULL, &l->result);
}

// The step's [group, channel, N, ...] as [N, group, channel, places], if the places make one axis.
static bool as_matrices(const tr_view *view, tr_view *matrices)
{
    tr_view images_first = tr_swap_axes(view, TR_AXIS_CHANNEL, TR_AXIS_IMAGE);
    images_first = tr_swap_axes(&images_first, 0, 1);
    return tr_join_last_axes(&images_first, TR_MOST_SLIDING_AXES, matrices);
}

static bool is_pointwise(const tr_window_params *params, const tr_view *out, const tr_view *x)
{
    for (int axis = TR_AXIS_DEPTH; axis < TR_WINDOW_AXES; axis++) {
        const tr_window_axis *a = &params->axis[axis];
        if (a->taps > 1 || a->stride > 1 || a->before || out->shape[axis] != x->shape[axis])
            return false;
    }
    return true;
}

// The views have the step's axes.
static tr_status convolve(tr_plan *p, tr_window_params params, const tr_view *out, const tr_view *x,
                          const tr_view *weights, const tr_view *bias)
{
    if (tr_count(weights) == 0)
        return bias ? tr_assign(p, out, bias) : tr_fill(p, out, tr_integer(0));
    params.axis[TR_AXIS_CHANNEL].taps = x->shape[TR_AXIS_CHANNEL];
    params.compute = tr_compute_dtype(tr_promote(tr_promote(x->dtype, weights->dtype),
                                                 tr_promote(out->dtype, (bias ? bias : x)->dtype)));
    params.may_regroup |= tr_dtype_in(out->dtype, TR_HALVES);
    tr_view matrix[3];
    if (!is_pointwise(&params, out, x) || !as_matrices(out, &matrix[0]) ||
        !as_matrices(x, &matrix[1]) || (bias && !as_matrices(bias, &matrix[2])))
        return tr_window(p, &params, out, x, weights, bias);
    tr_view factors = *weights;
    factors.rank = 3;
    return tr_matmul(p, &matrix[0], &factors, &matrix[1],
                     &(tr_matmul_extras){.bias = bias ? &matrix[2] : NULL});
}

// Scattering suits a matrix product. A transposed convolution with too few channels for one is
// faster mirrored, which takes a step for each phase of its strides.
static bool suits_phases(const tr_window_params *params, const tr_view *out)
{
    int64_t phases = 1;
    for (int axis = TR_AXIS_DEPTH; axis < TR_WINDOW_AXES; axis++) {
        const tr_window_axis *a = &params->axis[axis];
        if (a->stride > 1 && a->dilation > 1 && a->taps > 1)
            return false;
        phases = tr_capped_mul(phases, a->stride);
    }
    return params->kind == TR_WINDOW_TRANSPOSED && phases <= MOST_PHASES &&
           out->shape[TR_AXIS_CHANNEL] <= TR_WINDOW_FEW_CHANNELS;
}

// The outputs of a transposed convolution that are a whole number of strides apart take the same
// taps.
typedef struct {
    tr_window_params params;
    tr_view out, weights, bias;
} phase;

static phase narrow_to_phase(phase all, int axis, int64_t first)
{
    const tr_window_axis a = all.params.axis[axis];
    const int64_t outputs = tr_ceil_div(all.out.shape[axis] - first, a.stride);
    const int64_t first_tap = (first + a.before) % a.stride;
    const int64_t taps = tr_ceil_div(tr_max64(a.taps - first_tap, 0), a.stride);
    all.out = tr_slice(&all.out, axis, first, outputs, a.stride);
    all.bias.shape[axis] = outputs;
    all.weights = tr_slice(&all.weights, axis + 1, first_tap, taps, a.stride);
    all.params.axis[axis] = (tr_window_axis){taps, 1, a.dilation, (first + a.before) / a.stride, 0};
    return all;
}

static tr_status convolve_phases(tr_plan *p, const phase *all, int axis, const tr_view *x)
{
    if (axis == TR_WINDOW_AXES)
        return convolve(p, all->params, &all->out, x, &all->weights,
                        all->bias.slot == TR_NO_SLOT ? NULL : &all->bias);
    for (int64_t first = 0; first < tr_min64(all->params.axis[axis].stride, all->out.shape[axis]);
         first++) {
        const phase part = narrow_to_phase(*all, axis, first);
        TR_TRY(convolve_phases(p, &part, axis + 1, x));
    }
    return TR_OK;
}

// [first, second, ...] as [group, first, second, 1, depth, height, width].
static tr_view grouped_weights(const tr_view *weight, int64_t groups)
{
    return tr_with_rank(tr_split_axis(weight, 0, groups), TR_WINDOW_AXES + 1, 3);
}

static tr_status add_forward(tr_plan *p, const layer *l, const tr_view *out, const tr_view *x,
                             const tr_view *weight, const tr_view *bias)
{
    if (tr_count(out) == 0)
        return TR_OK;
    const tr_view outputs = tr_by_groups(out, l->groups);
    const tr_view inputs = tr_by_groups(x, l->groups);
    tr_view weights = grouped_weights(weight, l->groups);
    if (l->window.params.kind == TR_WINDOW_TRANSPOSED)
        weights = tr_swap_axes(&weights, 1, 2);
    tr_view biases = {.slot = TR_NO_SLOT};
    if (bias) {
        biases = tr_with_rank(tr_split_axis(bias, 0, l->groups), TR_WINDOW_AXES, TR_AXIS_IMAGE);
        biases = tr_expand(&biases, &outputs);
    }
    if (!suits_phases(&l->window.params, &outputs))
        return convolve(p, l->window.params, &outputs, &inputs, &weights, bias ? &biases : NULL);
    phase all = {l->window.params, outputs, weights, biases};
    all.params.may_mirror = true;
    return convolve_phases(p, &all, TR_AXIS_DEPTH, &inputs);
}

static tr_status add_input_gradient(tr_plan *p, layer l, const tr_view *out,
                                    const tr_view *gradient, const tr_view *weight)
{
    tr_window_kind *kind = &l.window.params.kind;
    *kind = *kind == TR_WINDOW_TRANSPOSED ? TR_WINDOW_CONVOLVE : TR_WINDOW_TRANSPOSED;
    return add_forward(p, &l, out, gradient, weight, NULL);
}

// This is a convolution too. Images and channels change roles, as do places and taps, and the
// tensor that has an element for each place serves as the kernel.
static tr_status add_weight_gradient(tr_plan *p, const layer *l, const tr_view *out,
                                     const tr_view *gradient, const tr_view *x)
{
    if (tr_count(out) == 0)
        return TR_OK;
    tr_window_params params = l->window.params;
    const bool is_transposed = params.kind == TR_WINDOW_TRANSPOSED;
    tr_view places = tr_by_groups(is_transposed ? x : gradient, l->groups);
    tr_view seen = tr_by_groups(is_transposed ? gradient : x, l->groups);
    tr_view taps = grouped_weights(out, l->groups);
    taps = tr_drop_axis(&taps, 3);
    params.kind = TR_WINDOW_CONVOLVE;
    for (int axis = TR_AXIS_DEPTH; axis < TR_WINDOW_AXES; axis++) {
        const tr_window_axis a = params.axis[axis];
        params.axis[axis] = (tr_window_axis){places.shape[axis], a.taps > 1 ? a.dilation : a.stride,
                                             a.stride, a.before, a.after};
    }
    seen = tr_swap_axes(&seen, TR_AXIS_CHANNEL, TR_AXIS_IMAGE);
    places = tr_insert_axis(&places, 3, 1);
    return convolve(p, params, &taps, &seen, &places, NULL);
}

static tr_status add_bias_gradient(tr_plan *p, const tr_view *out, const tr_view *gradient)
{
    const tr_view sums = tr_with_rank(*out, gradient->rank - 1, 1);
    return tr_sum_to_shape(p, &sums, gradient);
}

enum { OF_INPUT, OF_WEIGHT, OF_BIAS };

static tr_status declare_gradients(tr_plan *p, const tr_view *x, const tr_view *weight,
                                   const layer *l, tr_view *out[3])
{
    const tr_view bias = {.rank = 1, .shape = {l->result.shape[1]}, .dtype = weight->dtype};
    const tr_view *const like[] = {x, weight, &bias};
    for (int i = 0; i < 3; i++)
        if (out[i])
            TR_TRY(tr_output(p, out[i], like[i], TR_OUT_CASTS));
    return TR_OK;
}

static tr_status add_gradients(tr_plan *p, const layer *l, const tr_view *gradient,
                               const tr_view *x, const tr_view *weight, tr_view *out[3])
{
    if (out[OF_INPUT])
        TR_TRY(add_input_gradient(p, *l, out[OF_INPUT], gradient, weight));
    if (out[OF_WEIGHT])
        TR_TRY(add_weight_gradient(p, l, out[OF_WEIGHT], gradient, x));
    return out[OF_BIAS] ? add_bias_gradient(p, out[OF_BIAS], gradient) : TR_OK;
}

tr_status tr_plan_convolution(tr_plan *p, const tr_view *x, const tr_view *weight,
                              const tr_view *bias, const tr_convolution *how, tr_view *out)
{
    layer l;
    TR_TRY(read_layer(p, x, weight, bias, how, &l));
    TR_TRY(tr_output(p, out, &l.result, TR_OUT_CASTS));
    return add_forward(p, &l, out, x, weight, bias);
}

tr_status tr_plan_convolution_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                       const tr_view *weight, const tr_convolution *how,
                                       tr_bools mask, tr_view *out[3])
{
    layer l;
    TR_TRY(tr_pick_gradients(p, mask, out));
    TR_TRY(read_layer(p, x, weight, NULL, how, &l));
    TR_TRY(tr_check_shape(p, gradient, &l.result));
    TR_TRY(declare_gradients(p, x, weight, &l, out));
    return add_gradients(p, &l, gradient, x, weight, out);
}

tr_status tr_plan_depthwise(tr_plan *p, const tr_view *x, const tr_view *weight, tr_ints kernel,
                            const tr_view *bias, tr_convolution how, tr_view *out)
{
    TR_TRY(tr_check_rank(p, x, 4, 4));
    TR_TRY(tr_check_rank(p, weight, 4, 4));
    int64_t taps[2] = {weight->shape[2], weight->shape[3]};
    TR_TRY(tr_read_axis_values(p, "kernelSize", kernel, 1, 2, taps));
    if (taps[0] != weight->shape[2] || taps[1] != weight->shape[3])
        return tr_refuse(p, "kernelSize is [%" PRId64 ",%" PRId64 "], but weight has shape %s",
                         taps[0], taps[1], tr_shape_text(weight).text);
    how.groups = tr_max64(x->shape[1], 1);
    return tr_plan_convolution(p, x, weight, bias, &how, out);
}

// [T, B, C] as [B, C, T]. Twice is the way back.
static tr_view time_last(tr_view view)
{
    view = tr_swap_axes(&view, 0, 1);
    return tr_swap_axes(&view, 1, 2);
}

// Gives `x` and `weight` the axes of a convolution's. The result keeps its own.
static tr_status read_time_first(tr_plan *p, tr_view *x, tr_view *weight, const tr_view *bias,
                                 int64_t padding, layer *l)
{
    TR_TRY(tr_check_rank(p, x, 3, 3));
    TR_TRY(tr_check_rank(p, weight, 3, 3));
    if (x->shape[2] != weight->shape[1])
        return tr_refuse(p, "%s of shape %s and weight of shape %s differ in their input channels",
                         tr_name(p, x), tr_shape_text(x).text, tr_shape_text(weight).text);
    *x = time_last(*x);
    *weight = tr_swap_axes(weight, 0, 2);
    TR_TRY(read_layer(p, x, weight, bias, &(tr_convolution){.padding = {&padding, 1}, .groups = 1},
                      l));
    l->result = time_last(time_last(l->result));
    return TR_OK;
}

tr_status tr_plan_time_first(tr_plan *p, const tr_view *x, const tr_view *weight,
                             const tr_view *bias, int64_t padding, tr_view *out)
{
    layer l = {0};
    tr_view signal = *x;
    tr_view kernel = *weight;
    TR_TRY(read_time_first(p, &signal, &kernel, bias, padding, &l));
    TR_TRY(tr_output(p, out, &l.result, TR_OUT_CASTS));
    const tr_view result = time_last(*out);
    return add_forward(p, &l, &result, &signal, &kernel, bias);
}

tr_status tr_plan_time_first_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                      const tr_view *weight, const tr_view *bias, int64_t padding,
                                      tr_view *out[3])
{
    layer l = {0};
    tr_view signal = *x;
    tr_view kernel = *weight;
    TR_TRY(read_time_first(p, &signal, &kernel, bias, padding, &l));
    TR_TRY(tr_check_shape(p, gradient, &l.result));
    l.result = time_last(*gradient);
    TR_TRY(declare_gradients(p, x, weight, &l, out));
    tr_view of_signal = time_last(*out[OF_INPUT]);
    tr_view of_kernel = tr_swap_axes(out[OF_WEIGHT], 0, 2);
    return add_gradients(p, &l, &l.result, &signal, &kernel,
                         (tr_view *[]){&of_signal, &of_kernel, out[OF_BIAS]});
}
