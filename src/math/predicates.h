// Functions that give 0 or 1. A part of formulas.h.
#pragma once

#include "math/basic_formulas.h"

#include <math.h>

TR_INLINE lane tr_eq(const lane *x)
{
    return TR_ONE_IF(lane_equal(x[0], x[1]));
}

TR_INLINE lane tr_ne(const lane *x)
{
    return lane_of(1) - tr_eq(x);
}

TR_INLINE lane tr_is_finite(const lane *x)
{
    return TR_ONE_IF(lane_is_zero(x[0] - x[0])); // NOLINT(misc-redundant-expression)
}

#ifndef TR_LANE_COMPLEX
TR_INLINE lane tr_gt(const lane *x)
{
    return TR_ONE_IF(x[0] > x[1]);
}

TR_INLINE lane tr_ge(const lane *x)
{
    return TR_ONE_IF(x[0] >= x[1]);
}
#endif

#ifdef TR_LANE_INTEGER
TR_INLINE lane tr_both(const lane *x)
{
    return TR_ONE_IF((x[0] != 0) & (x[1] != 0));
}

TR_INLINE lane tr_either(const lane *x)
{
    return TR_ONE_IF((x[0] != 0) | (x[1] != 0));
}

TR_INLINE lane tr_just_one(const lane *x)
{
    return TR_ONE_IF((x[0] != 0) ^ (x[1] != 0));
}
#endif

#ifdef TR_LANE_FLOAT
TR_INLINE lane tr_is_infinite(const lane *x)
{
    return TR_ONE_IF(lane_abs(x[0]) == INFINITY);
}

TR_INLINE lane tr_sign_bit(const lane *x)
{
    return TR_ONE_IF(lane_with_sign(lane_of(1), x[0]) < 0);
}

// Parameters: the tolerance relative to x[1], the absolute one, and the result for two NaNs.
TR_INLINE lane tr_is_close(const lane *x)
{
    lane error = lane_abs(x[0] - x[1]);
    lane allowed = x[3] + lane_abs(x[2] * x[1]);
    lane close = TR_ONE_IF((x[0] == x[1]) | ((error <= allowed) & (error < INFINITY)));
    return lane_select((x[0] != x[0]) & (x[1] != x[1]), x[4], close);
}
#endif
