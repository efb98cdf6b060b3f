// Activation functions. A part of formulas.h.
#pragma once

#include "math/basic_formulas.h"

#include <math.h>

#ifndef TR_LANE_COMPLEX
// Parameters: the threshold, and the value at or below it.
TR_INLINE lane tr_threshold(const lane *x)
{
    return lane_select(x[0] <= x[1], x[2], x[0]);
}
#endif

#ifdef TR_LANE_FLOAT
// Parameter: the factor of x[1].
TR_INLINE lane tr_add_relu(const lane *x)
{
    return lane_max(lane_of(0), tr_add_scaled(x));
}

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

// Parameter: how far to move toward zero.
TR_INLINE lane tr_softshrink(const lane *x)
{
    return lane_select(lane_abs(x[0]) <= x[1], lane_of(0), x[0] - lane_with_sign(x[1], x[0]));
}

// Parameters: alpha, the scale of the result and the scale of the input.
TR_INLINE lane tr_elu(const lane *x)
{
    return lane_select(x[0] > 0, x[0], lane_expm1(x[0] * x[3]) * x[1]) * x[2];
}

// log(1 + exp(z)). exp sees only -|z|, so it cannot overflow.
TR_INLINE lane tr_smooth_relu(lane z)
{
    return lane_max(lane_of(0), z) + lane_log1p_unit(lane_exp_bounded(-lane_abs(z)));
}

// Parameters: beta and the threshold.
TR_INLINE lane tr_softplus(const lane *x)
{
    lane z = x[0] * x[1];
    return lane_select(z > x[2], x[0], tr_smooth_relu(z) / x[1]);
}

// x * sigmoid(gate)
TR_INLINE lane tr_gated(lane x, lane gate)
{
    return x / lane_one_plus_decay(gate);
}

// Far below zero it is exp(x), which reaches the subnormals.
TR_INLINE lane tr_sigmoid(const lane *x)
{
    lane usual = tr_gated(lane_of(1), x[0]);
    return lane_any(x[0] < -87) ? lane_select(x[0] < -87, lane_exp(x[0]), usual) : usual;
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

// GELU's tanh formula is x (1 + tanh u) / 2. That is x sigmoid(2u), which does not cancel, and 2u
// is x (TR_GELU_LINEAR + TR_GELU_CUBIC x^2).
#define TR_GELU_LINEAR (2 * M_2_SQRTPI * M_SQRT1_2)
#define TR_GELU_CUBIC (0.044715 * TR_GELU_LINEAR)

TR_INLINE lane tr_gelu_gate(lane x)
{
    return x * lane_fma(x * x, lane_constant(TR_GELU_CUBIC), lane_constant(TR_GELU_LINEAR));
}

TR_INLINE lane tr_gelu_tanh(const lane *x)
{
    return tr_gated(x[0], tr_gelu_gate(x[0]));
}

// Parameter: the factor inside the sigmoid.
TR_INLINE lane tr_swish(const lane *x)
{
    return tr_gated(x[0], x[0] * x[1]);
}

// tanh(log(1 + e))
TR_INLINE lane tr_mish_gate(lane e)
{
    lane grown = e * (e + 2);
    return grown / (grown + 2);
}

// exp(x), up to where Mish's gate is 1 even in f64.
TR_INLINE lane tr_mish_exp(lane x)
{
    return lane_exp_bounded(lane_min(lane_of(20), x));
}

TR_INLINE lane tr_mish(const lane *x)
{
    return x[0] * tr_mish_gate(tr_mish_exp(x[0]));
}

TR_INLINE lane tr_log_sigmoid(const lane *x)
{
    return lane_of(0) - tr_smooth_relu(-x[0]);
}

// Parameters: the bounds that the input is first held within.
TR_INLINE lane tr_logit(const lane *x)
{
    lane z = lane_select(x[0] < x[1], x[1], lane_select(x[0] > x[2], x[2], x[0]));
    return lane_log(z / (1 - z));
}

TR_INLINE lane tr_glu(const lane *x)
{
    return tr_gated(x[0], x[1]);
}

TR_INLINE lane tr_swiglu(const lane *x)
{
    return tr_silu(x) * x[1];
}

// Parameters: the factor inside the sigmoid, the limit of both inputs, and what is added to x[1].
TR_INLINE lane tr_clipped_swiglu(const lane *x)
{
    lane gate = lane_min(x[3], x[0]);
    return tr_gated(gate, gate * x[2]) * (lane_min(x[3], lane_max(-x[3], x[1])) + x[4]);
}

TR_INLINE lane tr_geglu(const lane *x)
{
    return tr_gelu(x) * x[1];
}

TR_INLINE lane tr_geglu_tanh(const lane *x)
{
    return tr_gelu_tanh(x) * x[1];
}
#endif
