// Element-wise operators that need more than the broadcast sampler gives.
#include "sample/sample.h"

// For results that are picked, not computed.
TR_SAMPLER(selection, .ulps = 0)
{
    tr_sample_broadcast(s);
    // Equal values are rare unless there are few to draw from.
    if (tr_chance(s, 3)) {
        const double values[] = {0, 1, 2, 1, 0, 0, 2};
        tr_set_values(s, "self", values, TR_COUNT_OF(values));
        tr_set_range(s, "other", 1, 1);
    }
}

TR_SAMPLER(clamp, .ulps = 0)
{
    tr_sample_broadcast(s);
    if (!tr_has(s, "min|max"))
        tr_set_present(s, "min|max", true);
}

TR_SAMPLER(power, .ulps = 2)
{
    tr_sample_broadcast(s);
    // Most powers of arbitrary numbers are NaN, 0 or infinite.
    if (tr_chance(s, 2)) {
        tr_set_range(s, "self", 0, 9);
        tr_set_range(s, "exponent", -5, 5);
    }
}

// The quotient may cancel against self, and the product before it may overflow.
TR_SAMPLER(addcdiv, .ulps = 4, .terms = TR_TERMS_ABSOLUTE)
{
    tr_sample_broadcast(s);
    tr_set_range(s, "tensor1", -100, 100);
    tr_set_range(s, "value", 0, 4);
}

TR_SAMPLER(outer, .ulps = 4, .terms = TR_TERMS_ABSOLUTE)
{
    bool is_matrix = tr_break_rule(s, "self is a matrix");
    tr_shape shape = tr_draw_shape(s, 2, 2);
    tr_set_shape(s, "self", tr_shape_part(shape, 0, is_matrix ? 2 : 1));
    tr_set_shape(s, "vec2", tr_shape_part(shape, 1, 2));
}

// With a negative input scale, exp would magnify the rounding of its argument without bound.
TR_SAMPLER(elu, .ulps = 4)
{
    tr_sample_broadcast(s);
    tr_set_range(s, "alpha|scale", -4, 4);
    tr_set_range(s, "inputScale", 0, 4);
}

// The result jumps at the threshold, so beta is one whose products are exact.
TR_SAMPLER(softplus, .ulps = 6, .terms = TR_TERMS_LARGEST)
{
    tr_sample_broadcast(s);
    tr_set_int(s, "beta", 1 << tr_draw(s, 0, 2));
    tr_set_range(s, "threshold", -4, 120);
}

TR_SAMPLER(gated, .ulps = 8, .terms = TR_TERMS_LARGEST)
{
    tr_shape shape = tr_draw_shape(s, 1, TR_MAX_RANK);
    int axis = tr_draw_axis(s, "dim", shape.rank);
    shape.extent[axis] += shape.extent[axis] % 2 + tr_break_rule(s, "the axis has an odd extent");
    tr_set_shape(s, "self", shape);
}
