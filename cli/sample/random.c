// Operators that draw random numbers.
#include "sample/sample.h"

#include <math.h>

static int64_t draw_bits(tr_sample *s)
{
    uint64_t low = (uint64_t)tr_draw(s, 0, UINT32_MAX);
    return (int64_t)(low | (tr_chance(s, 2) ? (uint64_t)tr_draw(s, 0, UINT32_MAX) << 32 : 0));
}

static void draw_generator(tr_sample *s)
{
    tr_set_int(s, "seed", draw_bits(s));
    tr_set_int(s, "offset", draw_bits(s));
    tr_shape single = tr_chance(s, 2) ? TR_SHAPE(1) : (tr_shape){0};
    if (tr_has(s, "seedTensor") && tr_break_rule(s, "there are two seeds"))
        single = TR_SHAPE(2);
    tr_set_shape(s, "seedTensor|offsetTensor", single);
}

// Of the tensor that is filled. A complex one needs an axis for its parts.
static tr_shape draw_filled(tr_sample *s)
{
    draw_generator(s);
    bool is_complex = tr_dtype_in(tr_dtype_of(s, "self|out"), TR_COMPLEX);
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK - is_complex);
    tr_set_shape(s, "self", shape);
    return shape;
}

static double draw_probability(tr_sample *s)
{
    return tr_break_rule(s, "the probability is above 1") ? 2 : tr_draw_real(s, 0, 1);
}

TR_SAMPLER(uniform, .ulps = 2, .terms = TR_TERMS_PARAMETERS)
{
    draw_filled(s);
    double from = tr_draw_real(s, -4, 4);
    tr_set_real(s, "from", from);
    tr_set_real(s, "to", from + (tr_break_rule(s, "the range falls") ? -1 : tr_draw_real(s, 0, 4)));
}

// The reference rounds an angle of up to 2 pi, and the radius, up to 9, multiplies that error.
TR_SAMPLER(normal, .ulps = 32, .terms = TR_TERMS_PARAMETERS)
{
    tr_shape shape = draw_filled(s);
    const tr_op *op = tr_sampled_op(s);
    bool has_input = false;
    for (const tr_param *param = op->param; param < op->param + 2; param++) {
        if (param->kind != TR_PARAM_IN)
            continue;
        tr_set_shape(s, param->name, has_input ? tr_draw_broadcast(s, shape) : shape);
        tr_set_range(s, param->name, 0, 4);
        has_input = true;
    }
    if (!has_input)
        tr_set_shape(s, "out", shape);
    tr_set_real(s, "mean", tr_draw_real(s, -4, 4));
    tr_set_real(s, "std", tr_draw_real(s, 0, 4));
}

TR_SAMPLER(exponential, .ulps = 4)
{
    int64_t count = tr_shape_count(draw_filled(s));
    tr_set_int(s, "count", count + tr_break_rule(s, "count is not the size of self"));
    tr_set_real(s, "rate", tr_break_rule(s, "the rate is 0") ? 0 : tr_draw_real(s, 0.25, 4));
}

TR_SAMPLER(whole_numbers, .ulps = 0)
{
    draw_filled(s);
    if (!tr_has(s, "from"))
        return;
    tr_dtype dtype = tr_dtype_of(s, "self");
    int64_t most = dtype == TR_BOOL ? 1 : tr_dtype_size(dtype) < 8 ? INT8_MAX : (int64_t)1 << 50;
    int64_t from = tr_draw(s, 0, most);
    int64_t to = tr_break_rule(s, "the range is empty") ? from : tr_draw(s, from, most) + 1;
    bool is_negative = tr_dtype_in(dtype, TR_SIGNED | TR_FLOATS) && tr_chance(s, 2);
    tr_set_int(s, "from", is_negative ? -to : from);
    tr_set_int(s, "to", is_negative ? -from : to);
}

TR_SAMPLER(bernoulli, .ulps = 0)
{
    tr_shape shape = draw_filled(s);
    if (tr_sampled_op(s)->param[1].kind == TR_PARAM_SCALAR) {
        tr_set_real(s, "prob", tr_draw_real(s, 0, 1));
    } else {
        tr_set_shape(s, "prob", tr_draw_broadcast(s, shape));
        tr_set_range(s, "prob", 0, 1);
    }
}

TR_SAMPLER(randperm, .ulps = 0)
{
    draw_generator(s);
    int64_t count = tr_draw_extent(s);
    bool is_narrow = tr_dtype_size(tr_dtype_of(s, "out")) < 4;
    tr_set_int(s, "n", is_narrow ? count % (INT8_MAX + 2) : count);
}

TR_SAMPLER(multinomial, .ulps = 0)
{
    draw_generator(s);
    tr_shape shape = tr_nonempty(tr_draw_shape(s, 1, 2));
    int64_t categories = shape.extent[shape.rank - 1];
    int64_t samples = tr_draw(s, 1, (int64_t)fmin((double)categories, 40));
    if (tr_int_of(s, "replacement"))
        samples += tr_draw(s, 0, 3);
    else if (tr_break_rule(s, "there are more samples than categories"))
        samples = categories + 1;
    tr_set_int(s, "numSamples", samples);
    tr_set_shape(s, "self", shape);
    if (tr_break_data(s, "the weights are negative"))
        tr_set_range(s, "self", -2, -1);
    else if (categories >= 3 && tr_chance(s, 3))
        tr_set_values(s, "self", (double[]){0, 2, 0, 0, 1}, 5);
    else
        tr_set_range(s, "self", 0.25, 4);
}

TR_SAMPLER(dropout_mask, .ulps = 0)
{
    draw_generator(s);
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    tr_set_ints(s, "shape", shape.extent, shape.rank);
    tr_set_real(s, "prob", draw_probability(s));
}

TR_SAMPLER(dropout, .ulps = 1)
{
    int64_t bytes = tr_ceil_div(tr_shape_count(draw_filled(s)), 8);
    bool is_short = bytes && tr_has(s, "mask") && tr_break_rule(s, "the mask is too short");
    tr_set_shape(s, "mask", TR_SHAPE(is_short ? bytes - 1 : bytes + tr_draw(s, 0, 15)));
    tr_set_range(s, "mask", 0, UINT8_MAX);
    tr_set_real(s, "prob", draw_probability(s));
}

// The slopes have one sign and a width that is a power of two, so that every back end rounds them
// alike before they multiply.
TR_SAMPLER(rrelu, .ulps = 2)
{
    tr_set_shape(s, "noise", draw_filled(s));
    tr_set_dtype(s, "noise", tr_dtype_of(s, "self"));
    tr_set_real(s, "lower", 0);
    tr_set_real(s, "upper", 1 << tr_draw(s, 0, 2));
}
