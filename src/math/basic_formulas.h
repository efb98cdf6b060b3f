// The formulas of basic_functions.h. A part of formulas.h, which needs no lane_special.h.
#pragma once

#include "core/base.h"

#define TR_ONE_IF(mask) lane_select(mask, lane_of(1), lane_of(0))

TR_INLINE lane tr_copy(const lane *x)
{
    return x[0];
}

TR_INLINE lane tr_add(const lane *x)
{
    return x[0] + x[1];
}

TR_INLINE lane tr_sub(const lane *x)
{
    return x[0] - x[1];
}

TR_INLINE lane tr_add_scaled(const lane *x)
{
    return lane_fma(x[1], x[2], x[0]);
}

TR_INLINE lane tr_mul(const lane *x)
{
    return lane_mul(x[0], x[1]);
}

// +0 wherever x[1] is zero, even if x[0] is infinite or NaN.
TR_INLINE lane tr_mul_no_nan(const lane *x)
{
    return lane_select(lane_is_zero(x[1]), lane_of(0), lane_mul(x[0], x[1]));
}

// Parameters: the mask, and the value where it is not zero. It also serves as `where`.
TR_INLINE lane tr_masked_fill(const lane *x)
{
    return lane_select(lane_is_zero(x[1]), x[0], x[2]);
}

#ifndef TR_LANE_INTEGER
TR_INLINE lane tr_div(const lane *x)
{
    return lane_div(x[0], x[1]);
}
#endif

#ifndef TR_LANE_COMPLEX
TR_INLINE lane tr_clamp(const lane *x)
{
    lane raised = lane_maximum(x[1], x[0]);
    return lane_minimum(x[2], raised);
}
#endif
