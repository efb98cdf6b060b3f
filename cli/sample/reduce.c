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
static void draw_ordered(tr_sample *s, bool may_be_empty)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    int axis = tr_draw_axis(s, "dim", shape.rank);
    if (!may_be_empty && shape.rank > 0)
        shape.extent[axis] = tr_nonempty(shape).extent[axis];
    tr_set_shape(s, "self", shape);
    if (tr_chance(s, 4))
        tr_set_values(s, "self", (double[]){1, 0, 1, 0, 0, 1, 1}, 7);
}

TR_SAMPLER(argmax, .ulps = 0)
{
    draw_ordered(s, false);
}

TR_SAMPLER(argsort, .ulps = 0)
{
    draw_ordered(s, true);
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
