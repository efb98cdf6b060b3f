// Softmax and the norms.
#include "sample/sample.h"

#include <math.h>

static tr_shape draw_along_axis(tr_sample *s)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    tr_set_shape(s, "self|gradOutput|output", shape);
    tr_draw_axis(s, "dim", shape.rank);
    return shape;
}

TR_SAMPLER(softmax, .ulps = 32)
{
    draw_along_axis(s);
}

TR_SAMPLER(log_softmax, .ulps = 16, .terms = TR_TERMS_LARGEST)
{
    draw_along_axis(s);
}

TR_SAMPLER(cross_entropy, .ulps = 32, .terms = TR_TERMS_LARGEST)
{
    tr_shape shape = tr_draw_shape(s, 1, TR_MAX_RANK);
    tr_set_shape(s, "features", shape);
    tr_set_shape(s, "labels", tr_draw_broadcast(s, shape));
    tr_set_range(s, "labels", 0, 1);
}

// Draws the input's shape, and returns that of its normalised axes.
static tr_shape draw_lines(tr_sample *s)
{
    tr_shape shape = tr_draw_shape(s, 1, TR_MAX_RANK);
    tr_set_shape(s, "x|input", shape);
    tr_set_shape(s, "x1", shape);
    if (tr_has(s, "x2"))
        tr_set_shape(s, "x2", tr_draw_broadcast(s, shape));
    return tr_shape_part(shape, shape.rank - (int)tr_draw(s, 1, shape.rank), shape.rank);
}

TR_SAMPLER(rms_norm, .ulps = 32)
{
    tr_shape line = draw_lines(s);
    line.extent[0] += tr_break_rule(s, "gamma does not have the shape of the last axes");
    tr_set_shape(s, "gamma", line);
    tr_set_real(s, "epsilon", tr_chance(s, 4) ? tr_draw_real(s, 0, 1) : 1e-6);
}

TR_SAMPLER(add_layer_norm, .ulps = 64, .terms = TR_TERMS_LARGEST)
{
    tr_set_shape(s, "gamma|beta", draw_lines(s));
    tr_set_real(s, "epsilon", tr_draw_real(s, 1.0 / 64, 1));
}

TR_SAMPLER(layer_norm, .ulps = 64, .terms = TR_TERMS_LARGEST)
{
    tr_shape line = draw_lines(s);
    tr_set_shape(s, "weight|bias", line);
    line.extent[0] += tr_break_rule(s, "normalizedShape is not that of the last axes");
    tr_set_ints(s, "normalizedShape", line.extent, line.rank);
    tr_set_real(s, "eps", tr_draw_real(s, 1.0 / 64, 1));
}

// Returns the input's shape, with its channels in groups.
static tr_shape draw_groups(tr_sample *s)
{
    tr_shape grouped = tr_chance(s, 2) ? tr_draw_shape(s, 4, 4) : tr_draw_shape(s, 3, TR_MAX_RANK);
    int64_t groups = tr_nonempty(grouped).extent[1];
    int64_t channels = groups * grouped.extent[2];
    tr_shape plane = tr_shape_part(grouped, 3, grouped.rank);
    tr_set_shape(s, "self|input|gradOut",
                 tr_shape_join(TR_SHAPE(grouped.extent[0], channels), plane));
    if (plane.rank == 1 && tr_shape_count(grouped) > 0 && tr_chance(s, 2))
        tr_pin_layout(s, "self|input", (int64_t[]){channels * plane.extent[0], 1, channels});
    tr_set_shape(s, "gamma|beta", TR_SHAPE(channels));
    tr_set_int(s, "N", grouped.extent[0]);
    tr_set_int(s, "C", channels);
    tr_set_int(s, "HxW", tr_shape_count(plane) + tr_break_rule(s, "HxW is not self's"));
    tr_set_int(s, "group", groups);
    grouped.extent[1] = groups;
    return grouped;
}

TR_SAMPLER(group_norm, .ulps = 64, .terms = TR_TERMS_LARGEST)
{
    draw_groups(s);
    tr_set_real(s, "eps", tr_draw_real(s, 1.0 / 64, 1));
}

// A gradient's sums cancel, so their error follows the root of the number of terms and not the
// result.
static void allow_for_sums(tr_sample *s, tr_shape terms)
{
    tr_set_tolerance(s, 32 + 6 * sqrt((double)tr_shape_count(terms)), TR_TERMS_LARGEST);
}

static void draw_softmax_grad(tr_sample *s, double low, double high)
{
    allow_for_sums(s, draw_along_axis(s));
    tr_set_range(s, "gradOutput", -2, 2);
    tr_set_range(s, "output", low, high);
}

TR_SAMPLER(softmax_grad, .ulps = 128, .terms = TR_TERMS_LARGEST)
{
    draw_softmax_grad(s, 0, 0.25);
}

TR_SAMPLER(log_softmax_grad, .ulps = 128, .terms = TR_TERMS_LARGEST)
{
    draw_softmax_grad(s, -20, -1);
}

TR_SAMPLER(masked_softmax, .ulps = 128, .terms = TR_TERMS_LARGEST)
{
    tr_shape shape = tr_draw_shape(s, 2, TR_MAX_RANK);
    tr_set_shape(s, "x|gradOutput|y", shape);
    tr_set_range(s, "x|gradOutput", -4, 4);
    tr_set_range(s, "y", 0, 0.25);
    if (!tr_int_of(s, "fixedTriuMask"))
        tr_set_present(s, "mask", true);
    tr_set_shape(s, "mask", tr_draw_broadcast(s, shape));
    tr_set_real(s, "scale", tr_draw_real(s, -1, 1));
    tr_mark_extension(s);
}

static void set_saved(tr_sample *s, tr_shape statistics)
{
    static const char *const gradients[] = {"gradInput", "gradWeight", "gradBias"};
    tr_set_shape(s, "mean|rstd", statistics);
    tr_set_range(s, "gradOut|dy|input|x|x1|x2|dsum|weight|gamma", -2, 2);
    tr_set_range(s, "mean|rstd", 0, 1);
    for (int i = 0; i < 3; i++)
        tr_set_present(s, gradients[i], tr_flag_of(s, "outputMask", i));
}

TR_SAMPLER(norm_grad, .ulps = 128, .terms = TR_TERMS_LARGEST)
{
    tr_shape shape = tr_draw_shape(s, 1, TR_MAX_RANK);
    int first = shape.rank - (int)tr_draw(s, 1, shape.rank);
    tr_shape line = tr_shape_part(shape, first, shape.rank);
    tr_shape statistics = tr_shape_join(tr_shape_part(shape, 0, first), TR_SHAPE(1));
    statistics.extent[first] += tr_break_rule(s, "there are two statistics for each line");
    tr_set_shape(s, "gradOut|dy|input|x|x1|x2|dsum", shape);
    tr_set_shape(s, "weight|bias|gamma", line);
    tr_set_ints(s, "normalizedShape", line.extent, line.rank);
    set_saved(s, statistics);
    allow_for_sums(s, shape);
}

TR_SAMPLER(group_norm_grad, .ulps = 128, .terms = TR_TERMS_LARGEST)
{
    tr_shape grouped = draw_groups(s);
    set_saved(s, tr_shape_part(grouped, 0, 2));
    allow_for_sums(s, grouped);
}
