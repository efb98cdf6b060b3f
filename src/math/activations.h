// The formulas of activation functions, for float lanes. A part of formulas.h.
#pragma once

#include <math.h>

// Parameter: the slope below zero.
TR_INLINE lane tr_leaky_relu(const lane *x)
{
    return lane_select(x[0] > 0, x[0], x[0] * x[1]);
}

TR_INLINE lane tr_hardsigmoid(const lane *x)
{
    lane raised = lane_max(lane_of(0), x[0] + 3);
    return lane_min(lane_of(6), raised) * lane_constant(1.0 / 6);
}

TR_INLINE lane tr_hardswish(const lane *x)
{
    return x[0] * tr_hardsigmoid(x);
}

// Parameters: alpha, the scale of the result and the scale of the input.
TR_INLINE lane tr_elu(const lane *x)
{
    return lane_select(x[0] > 0, x[0], lane_expm1(x[0] * x[3]) * x[1]) * x[2];
}

// Parameters: beta and the threshold. exp sees only -|z|, so no threshold can make it overflow.
TR_INLINE lane tr_softplus(const lane *x)
{
    lane z = x[0] * x[1];
    lane smooth = lane_max(lane_of(0), z) + lane_log1p_unit(lane_exp_bounded(-lane_abs(z)));
    return lane_select(z > x[2], x[0], smooth / x[1]);
}

// sigmoid(x), given exp(-|x|), which cannot overflow.
TR_INLINE lane tr_logistic(lane x, lane small)
{
    return lane_select(x < 0, small, lane_of(1)) / (small + 1);
}

TR_INLINE lane tr_sigmoid(const lane *x)
{
    return tr_logistic(x[0], lane_exp(-lane_abs(x[0])));
}

// x * sigmoid(gate)
TR_INLINE lane tr_gated(lane x, lane gate)
{
    return x * tr_logistic(gate, lane_exp_bounded(-lane_abs(gate)));
}

TR_INLINE lane tr_silu(const lane *x)
{
    return tr_gated(x[0], x[0]);
}

// Not by erf, since 1 + erf cancels below zero.
TR_INLINE lane tr_gelu(const lane *x)
{
    return x[0] * lane_normal_cdf(x[0]);
}

// (1 + tanh u) / 2 is sigmoid(2u), which does not cancel.
TR_INLINE lane tr_gelu_tanh(const lane *x)
{
    const double slope = 2 * M_2_SQRTPI * M_SQRT1_2;
    lane twice_u =
        x[0] * lane_fma(x[0] * x[0], lane_constant(0.044715 * slope), lane_constant(slope));
    return tr_gated(x[0], twice_u);
}

TR_INLINE lane tr_swiglu(const lane *x)
{
    return tr_silu(x) * x[1];
}

TR_INLINE lane tr_geglu(const lane *x)
{
    return tr_gelu(x) * x[1];
}

TR_INLINE lane tr_geglu_tanh(const lane *x)
{
    return tr_gelu_tanh(x) * x[1];
}
