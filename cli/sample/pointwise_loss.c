// Losses that are an element-wise function of an input and a target.
#include "sample/sample.h"

static void draw_loss(tr_sample *s)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    tr_set_shape(s, "self", shape);
    tr_set_shape(s, "target", tr_draw_broadcast(s, shape));
    tr_set_shape(s, "weight", tr_draw_broadcast(s, shape));
    tr_set_shape(s, "posWeight", tr_draw_broadcast(s, shape));
    tr_set_shape(s, "gradOutput", tr_int_of(s, "reduction") ? (tr_shape){0} : shape);
    tr_set_range(s, "weight|posWeight", 0, 2);
}

TR_SAMPLER(pointwise_loss, .ulps = 8, .terms = TR_TERMS_LARGEST)
{
    draw_loss(s);
    if (tr_has(s, "beta"))
        tr_set_real(s, "beta",
                    tr_break_rule(s, "beta is negative") ? -1 : (double)tr_draw(s, 0, 4) / 2);
}

// The target is a probability. Terms of one sign keep a sum from cancelling.
TR_SAMPLER(probability_loss, .ulps = 16, .terms = TR_TERMS_LARGEST)
{
    draw_loss(s);
    tr_set_range(s, "target", 0, 1);
    if (tr_has(s, "logTarget"))
        tr_set_range(s, "self", -12, -4);
    else if (!tr_has(s, "posWeight"))
        tr_set_range(s, "self", 0, 1);
}

// The target is a label: exp would magnify the rounding of its product with any other number.
TR_SAMPLER(margin_loss, .ulps = 8, .terms = TR_TERMS_LARGEST)
{
    draw_loss(s);
    const double labels[] = {1, -1, -1, 1, 1};
    tr_dtype dtype = tr_dtype_of(s, "target");
    tr_set_values(s, "target", labels,
                  tr_dtype_in(dtype, TR_SIGNED | TR_FLOATS) ? TR_COUNT_OF(labels) : 1);
}
