// Rotary position embedding.
#include "sample/sample.h"

enum { QUARTER_MODE = 2, VENDOR_MAX_WIDTH = 896, MAX_WIDTH = 65536, MAX_MATRIX_WIDTH = 64 };

TR_SAMPLER(rope, .ulps = 4, .terms = TR_TERMS_LARGEST)
{
    tr_shape x = tr_chance(s, 4) ? tr_draw_shape(s, 1, TR_MAX_RANK) : tr_draw_shape(s, 3, 4);
    int last = x.rank - 1;
    int64_t multiple = tr_int_of(s, "mode") == QUARTER_MODE ? 4 : 2;
    int64_t width = tr_min64(tr_round_up(x.extent[last], multiple), MAX_WIDTH);
    if (tr_has(s, "rotate")) {
        width = tr_min64(width, MAX_MATRIX_WIDTH);
        tr_set_shape(s, "rotate", TR_SHAPE(width, width));
        tr_set_range(s, "rotate", -1, 1);
        tr_set_tolerance(s, 4 + (double)width, TR_TERMS_LARGEST);
    } else if (tr_break_rule(s, "the last axis is odd")) {
        width++;
    }
    x.extent[last] = width;

    tr_shape leading = tr_draw_broadcast(s, tr_shape_part(x, 0, last));
    while (leading.rank < last)
        leading = tr_shape_join(TR_SHAPE(1), leading);
    tr_set_shape(s, "x", x);
    tr_set_shape(s, "cos|sin", tr_shape_join(leading, TR_SHAPE(width)));

    tr_dtype dtype = tr_dtype_of(s, "x");
    if (x.rank < 3 || x.rank > 4 || width > VENDOR_MAX_WIDTH || dtype == TR_F64 ||
        tr_dtype_of(s, "cos") != dtype || tr_dtype_of(s, "sin") != dtype ||
        (tr_has(s, "rotate") && tr_dtype_of(s, "rotate") != dtype))
        tr_mark_extension(s);
}
