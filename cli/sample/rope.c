// Rotary position embedding.
#include "sample/sample.h"

enum { QUARTER_MODE = 2, VENDOR_MAX_WIDTH = 896, MAX_WIDTH = 65536, MAX_MATRIX_WIDTH = 64 };

// Sets the tables for `x`, whose last axis it rounds to what the mode takes. Returns their shape.
static tr_shape set_tables(tr_sample *s, tr_shape *x, int64_t mode)
{
    int last = x->rank - 1;
    int64_t width = tr_min64(tr_round_up(x->extent[last], mode == QUARTER_MODE ? 4 : 2), MAX_WIDTH);
    if (tr_has(s, "rotate")) {
        width = tr_min64(width, MAX_MATRIX_WIDTH);
        tr_set_shape(s, "rotate", TR_SHAPE(width, width));
        tr_set_range(s, "rotate", -1, 1);
        tr_set_tolerance(s, 4 + (double)width, TR_TERMS_LARGEST);
    } else if (tr_break_rule(s, "the last axis is odd")) {
        width++;
    }
    x->extent[last] = width;

    tr_shape leading = tr_draw_broadcast(s, tr_shape_part(*x, 0, last));
    while (leading.rank < last)
        leading = tr_shape_join(TR_SHAPE(1), leading);
    tr_shape table = tr_shape_join(leading, TR_SHAPE(width));
    tr_set_shape(s, "cos|sin", table);
    return table;
}

TR_SAMPLER(rope, .ulps = 4, .terms = TR_TERMS_LARGEST)
{
    tr_shape x = tr_chance(s, 4) ? tr_draw_shape(s, 1, TR_MAX_RANK) : tr_draw_shape(s, 3, 4);
    set_tables(s, &x, tr_int_of(s, "mode"));
    tr_set_shape(s, "x", x);

    tr_dtype dtype = tr_dtype_of(s, "x");
    if (x.rank < 3 || x.rank > 4 || x.extent[x.rank - 1] > VENDOR_MAX_WIDTH || dtype == TR_F64 ||
        tr_dtype_of(s, "cos") != dtype || tr_dtype_of(s, "sin") != dtype ||
        (tr_has(s, "rotate") && tr_dtype_of(s, "rotate") != dtype))
        tr_mark_extension(s);
}

TR_SAMPLER(rope_grad, .ulps = 32, .terms = TR_TERMS_LARGEST)
{
    tr_shape x = tr_draw_shape(s, 1, TR_MAX_RANK - 2);
    set_tables(s, &x, tr_int_of(s, "mode"));
    tr_set_shape(s, "dy|x", x);
    tr_set_range(s, "dy|x|cos|sin", -2, 2);
    tr_set_dtype(s, "cos|sin|dx", tr_dtype_of(s, "dy"));
    tr_mark_extension(s);
}

TR_SAMPLER(rope_in_place, .ulps = 4, .terms = TR_TERMS_LARGEST)
{
    static const char *const modes[] = {"half", "interleave", "quarter"};
    int64_t mode = tr_has(s, "rotaryMode") ? tr_draw(s, 0, QUARTER_MODE) : 0;
    tr_shape x = tr_draw_shape(s, 3, 4);
    tr_shape table = set_tables(s, &x, mode);
    tr_set_string(s, "rotaryMode", modes[mode]);
    tr_set_shape(s, "queryRef", x);
    tr_set_shape(s, "keyRef", tr_chance(s, 2) ? x : table);
    tr_set_dtype(s, "keyRef|cos|sin", tr_dtype_of(s, "queryRef"));
    tr_mark_extension(s);
}
