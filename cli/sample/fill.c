// Operators that write given values.
#include "sample/sample.h"

TR_SAMPLER(fill_tensor, .ulps = 0)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    tr_set_shape(s, "self", shape);
    tr_set_shape(s, "mask", tr_draw_broadcast(s, shape));
    tr_set_range(s, "mask", 0, 1);
    tr_shape value = {(int)tr_draw(s, 0, 1), {1}};
    tr_set_shape(s, "value", tr_break_rule(s, "value has two elements") ? TR_SHAPE(2) : value);
}

TR_SAMPLER(fill_diagonal, .ulps = 0)
{
    tr_shape shape = tr_draw_shape(s, 2, 2);
    if (tr_chance(s, 4)) {
        int64_t side = tr_draw(s, 0, 6);
        shape = TR_SHAPE(side, side, side + tr_break_rule(s, "the extents of a cube differ"));
    }
    tr_set_shape(s, "self", shape);
}

TR_SAMPLER(eye, .ulps = 0)
{
    tr_shape shape = tr_draw_shape(s, 2, 2);
    tr_set_int(s, "n", shape.extent[0]);
    tr_set_int(s, "m", shape.extent[1]);
}

TR_SAMPLER(one_hot, .ulps = 0)
{
    tr_shape shape = tr_draw_shape(s, 1, TR_MAX_RANK);
    int64_t classes = shape.extent[0] = tr_min64(shape.extent[0], 1000);
    tr_set_shape(s, "self", tr_shape_part(tr_nonempty(shape), 1, shape.rank));
    tr_set_range(s, "self", -1, (double)classes);
    tr_set_int(s, "numClasses", classes);
    tr_set_dtype(s, "offValue", tr_dtype_of(s, "onValue"));
    tr_set_shape(s, "onValue|offValue", TR_SHAPE(1));
    tr_draw_axis(s, "axis", shape.rank);
}

TR_SAMPLER(linspace, .ulps = 0)
{
    tr_set_int(s, "steps", tr_min64(tr_draw_extent(s), 1 << 17));
}

TR_SAMPLER(logspace, .ulps = 4, .terms = TR_TERMS_RESULT)
{
    sample_linspace(s);
    // A power that is whole in theory may fall short by an ulp, which an integer would show.
    if (tr_dtype_in(tr_dtype_of(s, "out"), TR_INTEGERS))
        tr_set_int(s, "steps", 2);
    tr_set_real(s, "base", (double)(1 << tr_draw(s, 1, 3)));
}
