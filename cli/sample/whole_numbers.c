// Shifts, rounding, and division with a whole quotient.
#include "sample/sample.h"

TR_SAMPLER(shift, .ulps = 0)
{
    tr_sample_broadcast(s);
    if (tr_chance(s, 2))
        tr_set_range(s, "other", -1, 8 << tr_draw(s, 0, 3));
}

TR_SAMPLER(rounding, .ulps = 0)
{
    tr_sample_broadcast(s);
    tr_set_int(s, "decimals",
               tr_draw(s, tr_dtype_in(tr_dtype_of(s, "self"), TR_FLOATS) ? -2 : 0, 3));
    const double ties[] = {0.5, 1.5, 2.5, -0.5, -1.5, -0.25, 25, 1023.5};
    if (tr_chance(s, 4) && tr_dtype_in(tr_dtype_of(s, "self"), TR_FLOATS))
        tr_set_values(s, "self", ties, TR_COUNT_OF(ties));
}

TR_SAMPLER(division, .ulps = 2)
{
    tr_shape shape = tr_sample_broadcast(s);
    tr_dtype divisor = tr_dtype_of(s, "other");
    if (tr_dtype_in(divisor, TR_INEXACT))
        return;
    bool is_whole = tr_dtype_in(tr_dtype_of(s, "self"), TR_INTEGERS) &&
                    (!tr_has(s, "mode") || tr_int_of(s, "mode"));
    double most = tr_chance(s, 3) ? 1 : 100;
    if (is_whole && tr_shape_count(shape) && tr_break_data(s, "an integer is divided by zero"))
        tr_set_range(s, "other", 0, 0);
    else if (tr_dtype_in(divisor, TR_SIGNED) && tr_chance(s, 2))
        tr_set_range(s, "other", -most, -1);
    else
        tr_set_range(s, "other", 1, most);
}
