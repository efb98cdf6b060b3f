// Between floats and the levels of an integer type. A part of formulas.h.
#pragma once

#include "math/basic_formulas.h"

#ifdef TR_LANE_FLOAT
// Of a level and the scale. Parameters: whether the scale is applied twice, and the offset.
TR_INLINE lane tr_dequantise(const lane *x)
{
    return (x[0] + x[3]) * x[1] * lane_select(lane_is_zero(x[2]), lane_of(1), x[1]);
}

// The parameters of the rest: the scale, the level of zero, and the least and greatest levels.
// PyTorch multiplies by the inverse, which decides the level of a value near a tie.
TR_INLINE lane tr_level(const lane *x)
{
    return lane_rint(x[0] * (1 / x[1])) + x[2];
}

TR_INLINE lane tr_has_level(const lane *x)
{
    lane level = tr_level(x);
    return TR_ONE_IF((level >= x[3]) & (level <= x[4]));
}

// NaN gets the least level, as in PyTorch.
TR_INLINE lane tr_fake_quantise(const lane *x)
{
    lane level = tr_level(x);
    lane raised = lane_select(level >= x[3], level, x[3]);
    return (lane_select(raised <= x[4], raised, x[4]) - x[2]) * x[1];
}
#endif
