// Each element-wise formula, once. A lane is a vector on the CPU and one wide scalar in the
// reference. A translation unit has one lane type, and defines before it includes this file:
//
//   lane, with + and -          one of TR_LANE_INTEGER, TR_LANE_FLOAT and TR_LANE_COMPLEX
//   lane_of(scalar)             lane_constant(double)
//   lane_equal, lane_is_zero    lane_select(mask, if_true, if_false), lane_any(mask)
//   lane_mul, lane_fma          lane_div, unless it is an integer
//
// Real lanes also have *, the comparisons, which give masks, and the functions of
// backend/cpu/kernels/lane_math.h. The formula of function f is tr_f(x), where x[0], x[1], ... are
// its inputs.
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

TR_INLINE lane tr_neg(const lane *x)
{
    return -x[0];
}

#define TR_ONE_IF(mask) lane_select(mask, lane_of(1), lane_of(0))

TR_INLINE lane tr_eq(const lane *x)
{
    return TR_ONE_IF(lane_equal(x[0], x[1]));
}

// Parameters: the mask, and the value where it is not zero.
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
TR_INLINE lane tr_gt(const lane *x)
{
    return TR_ONE_IF(x[0] > x[1]);
}

TR_INLINE lane tr_abs(const lane *x)
{
    return lane_abs(x[0]);
}

// 0 for NaN, as in PyTorch.
TR_INLINE lane tr_sign(const lane *x)
{
    lane zero = lane_of(0);
    return TR_ONE_IF(x[0] > zero) - TR_ONE_IF(x[0] < zero);
}

TR_INLINE lane tr_clamp(const lane *x)
{
    lane raised = lane_maximum(x[1], x[0]);
    return lane_minimum(x[2], raised);
}

// Parameters: the threshold, and the value at or below it.
TR_INLINE lane tr_threshold(const lane *x)
{
    return lane_select(x[0] <= x[1], x[2], x[0]);
}
#endif

#ifdef TR_LANE_INTEGER
// By squaring. A negative power rounds toward zero, and that of 0 is 0, as in PyTorch.
static lane tr_pow(const lane *x)
{
    lane zero = lane_of(0);
    lane result = lane_select(x[1] < zero, TR_ONE_IF(lane_abs(x[0]) == 1), lane_of(1));
    lane square = x[0];
    for (lane rest = lane_select(x[1] < zero, x[1] & 1, x[1]); lane_any(rest != 0); rest >>= 1) {
        result *= lane_select((rest & 1) != 0, square, lane_of(1));
        square *= square;
    }
    return result;
}
#endif

#ifdef TR_LANE_FLOAT
TR_INLINE lane tr_addcdiv(const lane *x)
{
    return x[0] + x[3] * x[1] / x[2];
}

TR_INLINE lane tr_pow(const lane *x)
{
    return lane_pow(x[0], x[1]);
}

TR_INLINE lane tr_sqrt(const lane *x)
{
    return lane_sqrt(x[0]);
}

TR_INLINE lane tr_exp(const lane *x)
{
    return lane_exp(x[0]);
}

TR_INLINE lane tr_log(const lane *x)
{
    return lane_log(x[0]);
}

TR_INLINE lane tr_sin(const lane *x)
{
    return lane_sin(x[0]);
}

TR_INLINE lane tr_cos(const lane *x)
{
    return lane_cos(x[0]);
}

TR_INLINE lane tr_tanh(const lane *x)
{
    return lane_tanh(x[0]);
}

#include "math/activations.h"
#endif
