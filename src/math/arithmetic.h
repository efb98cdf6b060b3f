// Sums and products of a few inputs. A part of formulas.h.
#pragma once

#include "math/basic_formulas.h"

TR_INLINE lane tr_neg(const lane *x)
{
    return -x[0];
}

TR_INLINE lane tr_cube(const lane *x)
{
    return lane_mul(lane_mul(x[0], x[0]), x[0]);
}

TR_INLINE lane tr_mul_add(const lane *x)
{
    return lane_fma(x[0], x[1], x[2]);
}

TR_INLINE lane tr_mul_mul(const lane *x)
{
    return lane_mul(lane_mul(x[0], x[1]), x[2]);
}

TR_INLINE lane tr_sub_mul(const lane *x)
{
    return lane_mul(x[0] - x[1], x[2]);
}

// The last pass of a normalisation. Parameters: the mean, the scale and the bias.
TR_INLINE lane tr_sub_mul_add(const lane *x)
{
    return lane_fma(x[0] - x[1], x[2], x[3]);
}

TR_INLINE lane tr_mul_add_mul(const lane *x)
{
    return lane_fma(x[0], x[1], lane_mul(x[2], x[3]));
}

TR_INLINE lane tr_squared_difference(const lane *x)
{
    return lane_mul(x[0] - x[1], x[0] - x[1]);
}

// Parameter: the factor of the product.
TR_INLINE lane tr_addcmul(const lane *x)
{
    return lane_fma(lane_mul(x[3], x[1]), x[2], x[0]);
}

#ifndef TR_LANE_INTEGER
TR_INLINE lane tr_reciprocal(const lane *x)
{
    return lane_div(lane_of(1), x[0]);
}

TR_INLINE lane tr_inverse_square(const lane *x)
{
    return lane_div(lane_of(1), lane_mul(x[0], x[0]));
}
#endif

#ifndef TR_LANE_COMPLEX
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

// NaN if either is.
TR_INLINE lane tr_maximum(const lane *x)
{
    return lane_maximum(x[0], x[1]);
}

TR_INLINE lane tr_minimum(const lane *x)
{
    return lane_minimum(x[0], x[1]);
}
#endif

#ifdef TR_LANE_FLOAT
TR_INLINE lane tr_addcdiv(const lane *x)
{
    return x[0] + x[3] * x[1] / x[2];
}

// The last pass of a normalisation's gradient, from the result's gradient and the input.
// Parameters: the mean, a slope, a shift and the scale.
TR_INLINE lane tr_norm_gradient(const lane *x)
{
    return (lane_fma(x[2] - x[1], x[3], x[0]) - x[4]) * x[5];
}

// The same where the scale, which may be 0, is the gradient's alone.
TR_INLINE lane tr_group_gradient(const lane *x)
{
    return lane_fma(x[0], x[5], lane_fma(x[2] - x[1], x[3], -x[4]));
}

// Parameters: the factor of each.
TR_INLINE lane tr_weighted_sum(const lane *x)
{
    return lane_fma(x[3], x[1], x[2] * x[0]);
}

// Parameters: the factors of x[0] and of the square of x[1].
TR_INLINE lane tr_add_square(const lane *x)
{
    return lane_fma(x[3] * x[1], x[1], x[2] * x[0]);
}

// Of a weight and its two moments. Parameters: the weight's decay factor, the rate and epsilon.
TR_INLINE lane tr_adam_step(const lane *x)
{
    return lane_fma(x[0], x[3], x[4] * x[1] / (lane_sqrt(x[2]) + x[5]));
}

// x[2] is the weight. Starting from the nearer end makes both ends exact.
TR_INLINE lane tr_lerp(const lane *x)
{
    lane weight = lane_select(lane_abs(x[2]) < 0.5F, x[2], x[2] - 1);
    return lane_fma(weight, x[1] - x[0], lane_select(lane_abs(x[2]) < 0.5F, x[0], x[1]));
}

// The same, with the weight as a parameter.
TR_INLINE lane tr_lerp_by(const lane *x)
{
    return tr_lerp(x);
}
#endif
