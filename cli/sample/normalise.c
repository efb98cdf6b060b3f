// Softmax and the norms.
#include "sample/sample.h"

static void draw_along_axis(tr_sample *s)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    tr_set_shape(s, "self", shape);
    tr_draw_axis(s, "dim", shape.rank);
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

TR_SAMPLER(layer_norm, .ulps = 64, .terms = TR_TERMS_LARGEST)
{
    tr_shape line = draw_lines(s);
    tr_set_shape(s, "weight|bias", line);
    line.extent[0] += tr_break_rule(s, "normalizedShape is not that of the last axes");
    tr_set_ints(s, "normalizedShape", line.extent, line.rank);
    tr_set_real(s, "eps", tr_draw_real(s, 1.0 / 64, 1));
}

TR_SAMPLER(group_norm, .ulps = 64, .terms = TR_TERMS_LARGEST)
{
    tr_shape grouped = tr_draw_shape(s, 3, TR_MAX_RANK);
    int64_t groups = tr_nonempty(grouped).extent[1];
    int64_t channels = groups * grouped.extent[2];
    tr_shape plane = tr_shape_part(grouped, 3, grouped.rank);
    tr_set_shape(s, "self", tr_shape_join(TR_SHAPE(grouped.extent[0], channels), plane));
    tr_set_shape(s, "gamma|beta", TR_SHAPE(channels));
    tr_set_int(s, "N", grouped.extent[0]);
    tr_set_int(s, "C", channels);
    tr_set_int(s, "HxW", tr_shape_count(plane) + tr_break_rule(s, "HxW is not self's"));
    tr_set_int(s, "group", groups);
    tr_set_real(s, "eps", tr_draw_real(s, 1.0 / 64, 1));
}
