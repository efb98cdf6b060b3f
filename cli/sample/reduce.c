// Operators that make one value out of many.
#include "sample/sample.h"

#include <math.h>

// Draws some axes in any order, spelled from either end. Returns them as a bit set.
static unsigned draw_axes(tr_sample *s, int rank)
{
    int64_t dims[TR_MAX_RANK + 1];
    int count = 0;
    unsigned axes = 0;
    int choices = rank ? rank : 1;
    int first = (int)tr_draw(s, 0, choices - 1);
    for (int k = 0; k < choices; k++) {
        int axis = (first + k) % choices;
        if (k == 0 ? tr_chance(s, 8) : !tr_chance(s, 3))
            continue;
        axes |= 1U << axis;
        dims[count++] = tr_chance(s, 2) ? axis - choices : axis;
    }
    if (count > 0 && tr_has(s, "dims|dim") && tr_break_rule(s, "an axis is named twice")) {
        dims[count] = dims[0];
        count++;
    }
    tr_set_ints(s, "dims|dim", dims, count);
    return count && tr_has(s, "dims|dim") ? axes : ~0U;
}

TR_SAMPLER(reduce, .ulps = 16, .terms = TR_TERMS_ABSOLUTE)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    tr_set_shape(s, "self", shape);
    draw_axes(s, shape.rank);
}

TR_SAMPLER(vector_norm, .ulps = 32)
{
    const double orders[] = {2, 1, INFINITY, 0, -INFINITY, 3, 1.5, -1};
    double order = orders[tr_draw(s, 0, (int64_t)TR_COUNT_OF(orders) - 1)];
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    tr_set_shape(s, "self", order < 0 || isinf(order) ? tr_nonempty(shape) : shape);
    tr_set_dtype(s, "order", TR_F32);
    tr_set_real(s, "order", order);
    draw_axes(s, shape.rank);
}

// Few values make ties likely.
static void set_ordered(tr_sample *s, tr_shape shape)
{
    tr_set_shape(s, "self", shape);
    tr_set_dtype(s, "values|minOut|maxOut", tr_dtype_of(s, "self"));
    if (tr_chance(s, 4))
        tr_set_values(s, "self", (double[]){1, 0, 1, 0, 0, 1, 1}, 7);
}

// Returns the length of a line.
static int64_t draw_ordered(tr_sample *s, bool may_be_empty)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    int axis = tr_draw_axis(s, "dim", shape.rank);
    if (!may_be_empty && shape.rank > 0)
        shape.extent[axis] = tr_nonempty(shape).extent[axis];
    set_ordered(s, shape);
    return shape.rank ? shape.extent[axis] : 1;
}

TR_SAMPLER(argmax, .ulps = 0)
{
    draw_ordered(s, false);
}

TR_SAMPLER(argsort, .ulps = 0)
{
    draw_ordered(s, true);
}

TR_SAMPLER(ranked, .ulps = 0)
{
    int64_t length = draw_ordered(s, false);
    int64_t least = tr_has(s, "largest") && length > 1 ? 0 : 1;
    int64_t k = tr_draw(s, least, tr_chance(s, 3) ? length : 1 + length / 10);
    tr_set_int(s, "k", length < INT64_MAX && tr_break_rule(s, "k is too large") ? length + 1 : k);
}

// An extreme of zeros may have either sign; no other difference is as small as this tolerance.
TR_SAMPLER(extreme, .ulps = 0.25)
{
    tr_shape shape = tr_nonempty(tr_draw_shape(s, 0, TR_MAX_RANK));
    set_ordered(s, shape);
    draw_axes(s, shape.rank);
}

TR_SAMPLER(extreme_along, .ulps = 0.25)
{
    draw_ordered(s, false);
}

// Nearly all elements agree, so that long lines have either answer.
TR_SAMPLER(truth, .ulps = 0)
{
    enum { PERIOD = 509 };
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    tr_set_shape(s, "self", shape);
    draw_axes(s, shape.rank);
    double values[PERIOD];
    bool usual = tr_chance(s, 2);
    for (int64_t i = 0, odd = tr_draw(s, 0, PERIOD); i < PERIOD; i++)
        values[i] = usual == (i != odd) ? 2 : 0;
    if (!tr_chance(s, 3))
        tr_set_values(s, "self", values, PERIOD);
}

TR_SAMPLER(equal, .ulps = 0)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    tr_set_shape(s, "self", shape);
    tr_set_shape(s, "other", tr_chance(s, 8) ? tr_draw_broadcast(s, shape) : shape);
    if (!tr_chance(s, 3))
        tr_set_values(s, "self|other", (double[]){1, 0, 3}, 3);
}

TR_SAMPLER(is_in, .ulps = 0)
{
    bool has_number_first = tr_sampled_op(s)->param[0].kind == TR_PARAM_SCALAR;
    const char *tensor = has_number_first ? "testElements" : "element";
    tr_set_shape(s, tensor, tr_draw_shape(s, 0, TR_MAX_RANK));
    if (!tr_chance(s, 3)) {
        tr_set_values(s, tensor, (double[]){1, 0, 3}, 3);
        tr_set_int(s, has_number_first ? "element" : "testElements", tr_draw(s, 0, 3));
    }
}

// No order of multiplying can meet both an overflow and a zero. The error grows as the root of the
// length, which only a drawn case knows; the default serves for 60,000 factors.
TR_SAMPLER(product, .ulps = 256)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    tr_set_shape(s, "self", shape);
    tr_set_dtype(s, "dim", TR_I64);
    tr_draw_axis(s, "dim", shape.rank);
    if (tr_chance(s, 2))
        tr_set_range(s, "self", 0.95, 1.05);
    else
        tr_set_values(s, "self", (double[]){1, 3, 1, 1, 1, 5, 1}, 7);
    tr_set_tolerance(s, 2 + sqrt((double)tr_shape_count(shape)), TR_TERMS_RESULT);
}

TR_SAMPLER(trace, .ulps = 16, .terms = TR_TERMS_ABSOLUTE)
{
    tr_set_shape(s, "self", tr_draw_shape(s, 2, 2));
}

TR_SAMPLER(variance, .ulps = 32, .terms = TR_TERMS_ABSOLUTE)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    tr_set_shape(s, "self", shape);
    tr_set_int(s, "correction", tr_draw(s, 0, 2));
    double low = tr_chance(s, 2) ? -2 : 100;
    tr_set_range(s, "self", low, low + 4);
    draw_axes(s, shape.rank);
}

TR_SAMPLER(log_sum_exp, .ulps = 16, .terms = TR_TERMS_ABSOLUTE)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    tr_set_shape(s, "self", shape);
    draw_axes(s, shape.rank);
}

TR_SAMPLER(list_sum, .ulps = 4, .terms = TR_TERMS_ABSOLUTE)
{
    enum { MOST_TERMS = 5 };
    tr_shape shapes[MOST_TERMS] = {tr_draw_shape(s, 0, TR_MAX_RANK)};
    int count = (int)tr_draw(s, 1, MOST_TERMS);
    for (int i = 1; i < count; i++)
        shapes[i] = tr_draw_broadcast(s, shapes[0]);
    tr_set_list(s, "tensors", shapes, count);
}
