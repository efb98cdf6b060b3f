// Convolution, pooling and unfolding.
#include "sample/image.h"

#include <float.h>

enum { MOST_AXES = 3, MOST_PRODUCTS = 400000 };

typedef struct {
    int axes;
    int64_t kernel[MOST_AXES], stride[MOST_AXES], dilation[MOST_AXES], padding[MOST_AXES][2];
    bool is_symmetric;
    tr_shape places, input; // along the axes that the kernel slides over
} window;

static int64_t draw_small(tr_sample *s, int64_t usual, int64_t most)
{
    return tr_draw(s, 1, tr_chance(s, 8) ? most : usual);
}

static int64_t span_of(const window *w, int i)
{
    return (w->kernel[i] - 1) * w->dilation[i] + 1;
}

// A window with about these places, and an input that fits it.
static window draw_window(tr_sample *s, tr_shape places, bool dilates, bool pools)
{
    static const int64_t longest_kernel[] = {[1] = 450, [2] = 24, [3] = 6};
    window w = {.axes = places.rank, .places = places, .input = places};
    w.is_symmetric = !tr_chance(s, 6);
    bool is_pointwise = tr_chance(s, 10);
    for (int i = 0; i < w.axes; i++) {
        w.kernel[i] = is_pointwise ? 1 : draw_small(s, 4, longest_kernel[w.axes]);
        w.stride[i] = !is_pointwise && tr_chance(s, 2) ? draw_small(s, 3, 9) : 1;
        w.dilation[i] = dilates && tr_chance(s, 3) ? draw_small(s, 3, w.axes == 1 ? 40 : 7) : 1;
        int64_t covered = (places.extent[i] - 1) * w.stride[i] + span_of(&w, i);
        int64_t most = tr_min64(pools ? w.kernel[i] / 2 : w.kernel[i] + 1, (covered - 1) / 2);
        most = is_pointwise || tr_chance(s, 4) ? 0 : most;
        w.padding[i][0] = tr_draw(s, 0, most);
        w.padding[i][1] = w.is_symmetric ? w.padding[i][0] : tr_draw(s, 0, most);
        w.input.extent[i] =
            covered - w.padding[i][0] - w.padding[i][1] + tr_draw(s, 0, w.stride[i] - 1);
    }
    return w;
}

// Equal values are sometimes given as one.
static void set_values(tr_sample *s, const char *names, const int64_t *value, int count)
{
    bool are_equal = true;
    for (int i = 1; i < count; i++)
        are_equal &= value[i] == value[0];
    tr_set_ints(s, names, value, are_equal && tr_chance(s, 4) ? 1 : count);
}

static void set_window(tr_sample *s, window w)
{
    if (tr_break_rule(s, "a stride is 0"))
        w.stride[0] = 0;
    if (tr_break_rule(s, "a padding is negative"))
        w.padding[0][0] = -1;
    int64_t padding[2 * MOST_AXES];
    int count = 0;
    for (int i = 0; i < w.axes; i++)
        for (int side = 0; side < (w.is_symmetric ? 1 : 2); side++)
            padding[count++] = w.padding[i][side];
    set_values(s, "kernelSize|kernelShape", w.kernel, w.axes);
    set_values(s, "stride|strides", w.stride, w.axes);
    set_values(s, "dilation|dilations", w.dilation, w.axes);
    set_values(s, "padding|paddings|pads", padding, count);
    if (!w.is_symmetric)
        tr_mark_extension(s);
}

// Halves the largest extents until the reference is quick.
static void limit_work(const tr_sample *s, tr_shape *outer, const window *w)
{
    int64_t work = tr_shape_count(w->places);
    for (int i = 0; i < w->axes; i++)
        work *= tr_max64(w->kernel[i], w->stride[i]);
    while (tr_shape_count(*outer) > tr_max64(tr_work_limit(s, MOST_PRODUCTS) / work, 1)) {
        int largest = 0;
        for (int axis = 1; axis < outer->rank; axis++)
            largest = outer->extent[axis] > outer->extent[largest] ? axis : largest;
        outer->extent[largest] /= 2;
    }
}

// Returns the places of the result.
static tr_shape draw_output_padding(tr_sample *s, const window *w, bool is_transposed)
{
    int64_t extra[MOST_AXES] = {0};
    tr_shape result = w->places;
    for (int i = 0; i < w->axes && is_transposed; i++)
        extra[i] = tr_draw(s, 0, tr_max64(w->stride[i], w->dilation[i]) - 1);
    for (int i = 0; i < w->axes && is_transposed; i++)
        result.extent[i] = (w->places.extent[i] - 1) * w->stride[i] + span_of(w, i) -
                           w->padding[i][0] - w->padding[i][1] +
                           (tr_has(s, "outputPadding") ? extra[i] : 0);
    if (tr_has(s, "outputPadding") && tr_break_rule(s, "the output padding is too large"))
        extra[0] = tr_max64(w->stride[0], w->dilation[0]);
    set_values(s, "outputPadding", extra, w->axes);
    return result;
}

static tr_shape kernel_of(const window *w)
{
    tr_shape kernel = w->places;
    for (int i = 0; i < w->axes; i++)
        kernel.extent[i] = w->kernel[i];
    return kernel;
}

// Returns the shape of the result.
static tr_shape sample_layer(tr_sample *s)
{
    enum { IMAGES, GROUPS, INPUTS, OUTPUTS, OUTER };
    tr_scale_budget(s, 32);
    tr_shape all = tr_draw_image(s, OUTER, (int)draw_small(s, 2, MOST_AXES));
    tr_shape outer = tr_shape_part(all, 0, OUTER);
    int64_t *n = outer.extent;
    n[GROUPS] = tr_max64(n[GROUPS], 1);
    if (tr_chance(s, 2)) {
        n[OUTPUTS] *= n[GROUPS];
        n[GROUPS] = 1;
    } else if (tr_chance(s, 2)) {
        n[GROUPS] *= tr_max64(n[INPUTS], 1) * tr_max64(n[OUTPUTS], 1);
        n[INPUTS] = n[OUTPUTS] = 1;
    }
    const window w =
        draw_window(s, tr_limit_places(tr_shape_part(all, OUTER, all.rank)), true, false);
    limit_work(s, &outer, &w);
    bool is_transposed = tr_int_of(s, "transposed");
    int64_t channels = n[GROUPS] * n[INPUTS] + tr_break_rule(s, "the channels differ");
    bool is_channels_last = tr_chance(s, 3);
    tr_set_image(s, "input",
                 tr_shape_join(TR_SHAPE(n[IMAGES], channels), is_transposed ? w.places : w.input),
                 is_channels_last);
    if (is_channels_last && !is_transposed && tr_chance(s, 2)) {
        tr_set_dtype(s, "output", tr_dtype_of(s, "input"));
        tr_set_image(s, "output",
                     tr_shape_join(TR_SHAPE(n[IMAGES], n[GROUPS] * n[OUTPUTS]), w.places), true);
    }
    tr_set_image(s, "weight",
                 tr_shape_join(is_transposed ? TR_SHAPE(n[GROUPS] * n[INPUTS], n[OUTPUTS])
                                             : TR_SHAPE(n[GROUPS] * n[OUTPUTS], n[INPUTS]),
                               kernel_of(&w)),
                 tr_chance(s, 4));
    tr_set_shape(s, "bias", TR_SHAPE(n[GROUPS] * n[OUTPUTS]));
    tr_set_int(s, "groups", n[GROUPS]);
    set_window(s, w);
    if (tr_dtype_of(s, "input") == TR_F64 || tr_dtype_of(s, "input") != tr_dtype_of(s, "weight"))
        tr_mark_extension(s);
    return tr_shape_join(TR_SHAPE(n[IMAGES], n[GROUPS] * n[OUTPUTS]),
                         draw_output_padding(s, &w, is_transposed));
}

TR_SAMPLER(convolution, .ulps = 32, .terms = TR_TERMS_ABSOLUTE)
{
    sample_layer(s);
}

TR_SAMPLER(convolution_backward, .ulps = 32, .terms = TR_TERMS_ABSOLUTE)
{
    tr_set_image(s, "gradOutput", sample_layer(s), tr_chance(s, 4));
    tr_follow_output_mask(s);
}

TR_SAMPLER(depthwise, .ulps = 32, .terms = TR_TERMS_ABSOLUTE)
{
    const tr_shape all = tr_draw_image(s, 2, 2);
    const window w = draw_window(s, tr_limit_places(tr_shape_part(all, 2, 4)), true, false);
    tr_shape outer = tr_shape_part(all, 0, 2);
    outer.extent[1] = tr_max64(outer.extent[1], 1);
    limit_work(s, &outer, &w);
    const int64_t channels = outer.extent[1] * tr_draw(s, 1, 2);
    tr_set_shape(s, "self", tr_shape_join(outer, w.input));
    tr_set_shape(s, "weight", tr_shape_join(TR_SHAPE(channels, 1), kernel_of(&w)));
    tr_set_shape(s, "bias", TR_SHAPE(channels));
    set_window(s, w);
}

TR_SAMPLER(time_first, .ulps = 32, .terms = TR_TERMS_ABSOLUTE)
{
    enum { BATCH, INPUTS, OUTPUTS, TIME };
    const tr_shape all = tr_draw_image(s, 3, 1);
    const int64_t *n = all.extent;
    const int64_t padding = tr_draw(s, 0, 3);
    const int64_t taps = tr_draw(s, 1, tr_min64(n[TIME] + 2 * padding, 5));
    tr_set_int(s, "pad", padding);
    tr_set_shape(s, "self|input", TR_SHAPE(n[TIME], n[BATCH], n[INPUTS]));
    tr_set_shape(s, "weight", TR_SHAPE(taps, n[INPUTS], n[OUTPUTS]));
    tr_set_shape(s, "bias", TR_SHAPE(n[OUTPUTS] + tr_break_rule(s, "the bias is too long")));
    if (tr_has(s, "input"))
        tr_set_shape(s, "self", TR_SHAPE(n[TIME] + 2 * padding - taps + 1, n[BATCH], n[OUTPUTS]));
}

// The places of a pooling that rounds up.
static void round_up_places(window *w)
{
    for (int i = 0; i < w->axes; i++) {
        const int64_t next = w->places.extent[i] * w->stride[i] - w->padding[i][0];
        const int64_t last_end = next - w->stride[i] + span_of(w, i);
        w->places.extent[i] +=
            last_end < w->input.extent[i] + w->padding[i][1] && next < w->input.extent[i];
        w->places.extent[i] -= next - w->stride[i] >= w->input.extent[i];
    }
}

typedef struct {
    tr_shape outer;
    window w;
} planes;

static planes sample_planes(tr_sample *s, bool dilates, bool pools)
{
    int outer_axes = tr_chance(s, 4) ? 1 : 2;
    tr_shape all = tr_draw_image(s, outer_axes, tr_image_axes(s));
    tr_shape outer = tr_shape_part(all, 0, outer_axes);
    if (tr_chance(s, 3))
        outer.extent[outer_axes - 1] *= tr_draw(s, 2, 40);
    window w =
        draw_window(s, tr_limit_places(tr_shape_part(all, outer_axes, all.rank)), dilates, pools);
    limit_work(s, &outer, &w);
    if (pools && tr_break_rule(s, "the padding is over half the kernel"))
        w.padding[1][0] = w.kernel[1] / 2 + 1;
    bool is_channels_last = tr_chance(s, 3);
    tr_set_image(s, "self", tr_shape_join(outer, w.input), is_channels_last);
    if (is_channels_last && pools && !tr_int_of(s, "ceilMode")) {
        tr_set_dtype(s, "out", tr_dtype_of(s, "self"));
        tr_set_image(s, "out", tr_shape_join(outer, w.places), true);
    }
    set_window(s, w);
    if (tr_int_of(s, "ceilMode"))
        round_up_places(&w);
    tr_set_shape(s, "gradOutput", tr_shape_join(outer, w.places));
    return (planes){outer, w};
}

TR_SAMPLER(average_pool, .ulps = 32, .terms = TR_TERMS_ABSOLUTE)
{
    sample_planes(s, false, true);
    tr_set_int(s, "divisorOverride", tr_chance(s, 4) ? tr_draw(s, -3, 9) : 0);
}

// Exact, but for the sign of a zero that ties with another.
TR_SAMPLER(max_pool, .rtol = DBL_MIN)
{
    sample_planes(s, true, true);
}

TR_SAMPLER(im2col, .ulps = 0)
{
    sample_planes(s, true, false);
}

TR_SAMPLER(max_pool_backward, .ulps = 32, .terms = TR_TERMS_ABSOLUTE)
{
    const planes x = sample_planes(s, true, true);
    if (tr_dtype_of(s, "indices") != TR_I8) {
        tr_set_plane_indices(s, tr_shape_join(x.outer, x.w.places), x.w.input);
        return;
    }
    const int64_t bytes = 32 * (tr_ceil_div(tr_shape_count(x.w.places), 16) + 1);
    tr_set_shape(s, "indices",
                 tr_shape_join(x.outer, TR_SHAPE(tr_shape_count(kernel_of(&x.w)), bytes)));
    tr_set_tolerance(s, 32, TR_TERMS_LARGEST); // the maxima of absolute values lie elsewhere
}

TR_SAMPLER(fold, .ulps = 32, .terms = TR_TERMS_ABSOLUTE)
{
    planes x = sample_planes(s, true, false);
    x.outer.extent[x.outer.rank - 1] *= tr_shape_count(kernel_of(&x.w));
    tr_set_shape(s, "gradOutput", tr_shape_join(x.outer, TR_SHAPE(tr_shape_count(x.w.places))));
    tr_set_ints(s, "inputSize", x.w.input.extent, 2);
}
