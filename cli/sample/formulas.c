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
    if (!tr_has(s, "min|max"))
        tr_set_present(s, "min|max", true);
    tr_sample_broadcast(s);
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

static void draw_gelu_formula(tr_sample *s)
{
    const char *formula = tr_chance(s, 2) ? "tanh" : "none";
    tr_set_string(s, "approximate",
                  tr_break_rule(s, "approximate names no formula") ? "erf" : formula);
}

static bool names_gelu_formula(const tr_sample *s)
{
    const tr_op *op = tr_sampled_op(s);
    for (int i = 0; i < op->params; i++)
        if (op->param[i].kind == TR_PARAM_STRING)
            return true;
    return false;
}

TR_SAMPLER(gated, .ulps = 32, .terms = TR_TERMS_LARGEST)
{
    tr_shape shape = tr_draw_shape(s, 1, TR_MAX_RANK);
    int axis = tr_has(s, "dim") ? tr_draw_axis(s, "dim", shape.rank) : shape.rank - 1;
    shape.extent[axis] += shape.extent[axis] % 2 + tr_break_rule(s, "the axis has an odd extent");
    tr_set_shape(s, "self", shape);
    shape.extent[axis] /= 2;
    tr_set_shape(s, "gradOutput|gelu", shape);
    if (!tr_has(s, "gradOutput"))
        tr_set_tolerance(s, 8, TR_TERMS_LARGEST);
    if (names_gelu_formula(s))
        draw_gelu_formula(s);
}

// For a product of operands in which one factor may cancel.
TR_SAMPLER(gradient, .ulps = 16, .terms = TR_TERMS_LARGEST)
{
    tr_sample_broadcast(s);
    if (names_gelu_formula(s))
        draw_gelu_formula(s);
}

TR_SAMPLER(positive_factors, .ulps = 16, .terms = TR_TERMS_LARGEST)
{
    tr_sample_broadcast(s);
    tr_set_range(s, "alpha|scale|inputScale|lambd|negativeSlope", 1, 2);
}

TR_SAMPLER(scalar_power, .ulps = 4)
{
    tr_sample_broadcast(s);
    const double usual[] = {2, 3, 1, -1, -2, 0.5, -0.5, 0, 4, 1.5};
    double exponent = usual[tr_draw(s, 0, TR_COUNT_OF(usual) - 1)];
    if (tr_dtype_in(tr_dtype_of(s, "self"), TR_COMPLEX))
        tr_set_int(s, "exponent", tr_draw(s, 1, 3));
    else if (tr_dtype_in(tr_dtype_of(s, "exponent"), TR_FLOATS))
        tr_set_real(s, "exponent", exponent);
    else
        tr_set_int(s, "exponent", (int64_t)exponent);
}

// For functions that are defined only near zero, or are hardest there and near overflow.
TR_SAMPLER(near_zero, .ulps = 8)
{
    tr_sample_broadcast(s);
    const double reach[] = {1, 0x1p-12, 95, tr_dtype_of(s, "self") == TR_F16 ? 65504 : 0x1p70};
    double most = reach[tr_draw(s, 0, TR_COUNT_OF(reach) - 1)];
    if (tr_chance(s, 2))
        tr_set_range(s, "self", -most, most);
}

TR_SAMPLER(logit, .ulps = 8, .terms = TR_TERMS_LARGEST)
{
    tr_sample_broadcast(s);
    tr_set_real(s, "eps", tr_chance(s, 2) ? tr_draw_real(s, 0, 0.25) : -1);
    if (tr_chance(s, 2))
        tr_set_range(s, "self", 0, 1);
}

TR_SAMPLER(prelu, .ulps = 16, .terms = TR_TERMS_LARGEST)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    int64_t channels = shape.rank > 1 && tr_chance(s, 2) ? tr_min64(shape.extent[1], 4096) : 1;
    if (channels != 1)
        shape.extent[1] = channels;
    if (tr_break_rule(s, "weight does not match the channels"))
        channels = shape.rank > 1 ? shape.extent[1] + 2 : 2;
    tr_set_shape(s, "self|gradOutput", shape);
    tr_set_shape(s, "weight", tr_chance(s, 2) ? TR_SHAPE(1, channels, 1) : TR_SHAPE(channels));
    // With one sign, the terms of the weight's gradient do not cancel.
    tr_set_range(s, "gradOutput", 0, 4);
}

TR_SAMPLER(closeness, .ulps = 0)
{
    tr_sample_broadcast(s);
    // Powers of two keep the allowed distance from depending on how a product is rounded.
    tr_set_real(s, "rtol", (double)tr_draw(s, 0, 2) / 4);
    tr_set_real(s, "atol", tr_break_rule(s, "atol is negative") ? -1 : (double)tr_draw(s, 0, 2));
}
