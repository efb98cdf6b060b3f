// Operators that put values into bins, or find their places in a sequence.
#include "sample/sample.h"

TR_SAMPLER(histogram, .ulps = 0)
{
    tr_set_shape(s, "self", tr_draw_shape(s, 0, TR_MAX_RANK));
    tr_set_int(s, "bins", tr_draw(s, 1, 40));
    tr_set_dtype(s, "min|max", TR_F64);
    int64_t low = tr_draw(s, -3, 1);
    int64_t width = tr_draw(s, 0, 5);
    tr_set_int(s, "min", low);
    tr_set_int(s, "max", low + width);
    if (width == 0)
        tr_set_range(s, "self", -20, 20);
}

TR_SAMPLER(bincount, .ulps = 0)
{
    int64_t bins = tr_draw(s, 1, 100);
    tr_set_shape(s, "self|weights", tr_draw_shape(s, 1, 1));
    tr_set_range(s, "self", 0, (double)(bins - 1));
    tr_set_int(s, "minLength", bins);
}

TR_SAMPLER(search, .ulps = 0)
{
    enum { LONGEST = 300 };
    bool is_number = tr_sampled_op(s)->param[1].kind == TR_PARAM_SCALAR;
    tr_shape values = tr_draw_shape(s, 0, is_number ? 0 : TR_MAX_RANK);
    bool is_batched = values.rank > 1 && tr_sampled_op(s)->params > 5 && tr_chance(s, 2);
    int64_t length = tr_draw(s, 0, is_batched || tr_chance(s, 2) ? 9 : LONGEST);
    tr_shape batch = tr_shape_part(values, 0, 0);
    if (is_batched) {
        values = tr_nonempty(values);
        batch = tr_shape_part(values, 0, values.rank - 1);
    }
    if (!is_number)
        tr_set_shape(s, "self", values);
    tr_set_shape(s, "sequence|sorter", tr_shape_join(batch, TR_SHAPE(length)));
    tr_set_range(s, "sorter", 0, (double)tr_max64(length - 1, 0));
    // The bisection is defined for any sequence, so only some are sorted.
    double ascending[LONGEST];
    for (int64_t i = 0; i < length; i++)
        ascending[i] = (double)(i - i % 2) / 32;
    if (length > 0 && tr_chance(s, 2))
        tr_set_values(s, "sequence", ascending, length);
}
