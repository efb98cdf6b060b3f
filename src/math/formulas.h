// Each element-wise formula, once. A lane is a vector on the CPU and one wide scalar in the
// reference. A translation unit has one lane type, and defines before it includes this file:
//
//   lane, with + and -          one of TR_LANE_INTEGER, TR_LANE_FLOAT and TR_LANE_COMPLEX
//   lane_of(constant)           lane_select(mask, if_true, if_false), lane_is_zero(x)
//   lane_mul, lane_fma          lane_div, unless it is an integer
//
// Real lanes also have * and the comparisons, which give masks. The formula of function f is
// tr_f(x), where x[0], x[1], ... are its inputs.
#pragma once

#include "math/functions.h"

// TR_IF_<domain>(code) keeps the code if this lane type is in the domain.
#define TR_IF_ANY(...) __VA_ARGS__
#ifdef TR_LANE_COMPLEX
#define TR_IF_ORDERED(...)
#else
#define TR_IF_ORDERED(...) __VA_ARGS__
#endif
#ifdef TR_LANE_INTEGER
#define TR_IF_INEXACT(...)
#else
#define TR_IF_INEXACT(...) __VA_ARGS__
#endif
#define TR_IF_FLOAT(...) TR_IF_ORDERED(TR_IF_INEXACT(__VA_ARGS__))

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

#ifndef TR_LANE_INTEGER
TR_INLINE lane tr_div(const lane *x)
{
    return lane_div(x[0], x[1]);
}
#endif
