// The gradients of activations. A part of formulas.h. In each `backward`, x[0] is the gradient of
// the result and x[1] the activation's input. Kinks and NaNs are treated as in PyTorch.
#pragma once

#include "math/activations.h"

#ifndef TR_LANE_COMPLEX
// Parameter: the threshold.
TR_INLINE lane tr_threshold_backward(const lane *x)
{
    return lane_select(x[1] <= x[2], lane_of(0), x[0]);
}
#endif

#ifdef TR_LANE_FLOAT
// Parameter: the slope below zero.
TR_INLINE lane tr_leaky_relu_backward(const lane *x)
{
    return lane_select(x[1] > 0, x[0], x[0] * x[2]);
}

TR_INLINE lane tr_prelu_weight_backward(const lane *x)
{
    return lane_select(x[1] > 0, lane_of(0), x[0] * x[1]);
}

// Parameters: the bounds.
TR_INLINE lane tr_hardtanh_backward(const lane *x)
{
    return lane_select((x[1] <= x[2]) | (x[1] >= x[3]), lane_of(0), x[0]);
}

// Parameter: the size up to which the result is zero.
TR_INLINE lane tr_shrink_backward(const lane *x)
{
    return lane_select(lane_abs(x[1]) <= x[2], lane_of(0), x[0]);
}

TR_INLINE lane tr_hardsigmoid_backward(const lane *x)
{
    return lane_select(lane_abs(x[1]) < 3, x[0] * lane_constant(1.0 / 6), lane_of(0));
}

// Parameter: the least size of an input that is past the curve, 3 or just above.
TR_INLINE lane tr_hardswish_backward(const lane *x)
{
    lane curved = x[0] * (x[1] / 3 + 0.5F);
    return lane_select(x[1] <= -x[2], lane_of(0), lane_select(x[1] < x[2], curved, x[0]));
}

// Parameters: those of elu.
TR_INLINE lane tr_elu_backward(const lane *x)
{
    return x[0] * lane_select(x[1] <= 0, lane_exp(x[1] * x[4]) * (x[2] * x[3] * x[4]), x[3]);
}

// The same, where x[1] is the result.
TR_INLINE lane tr_elu_backward_by_result(const lane *x)
{
    return x[0] * lane_select(x[1] <= 0, lane_fma(x[2], x[3], x[1]) * x[4], x[3]);
}

// Parameters: beta and the threshold.
TR_INLINE lane tr_softplus_backward(const lane *x)
{
    lane z = x[1] * x[2];
    return lane_select(z > x[3], x[0], tr_gated(x[0], z));
}

// In these two, x[1] is the activation's result.
TR_INLINE lane tr_sigmoid_backward(const lane *x)
{
    return x[0] * (1 - x[1]) * x[1];
}

TR_INLINE lane tr_tanh_backward(const lane *x)
{
    return x[0] * lane_fma(-x[1], x[1], lane_of(1));
}

// The derivative of x * sigmoid(gate), where `growth` is x times the gate's derivative.
TR_INLINE lane tr_gated_slope(lane gate, lane growth)
{
    lane small = lane_exp_bounded(-lane_abs(gate));
    lane above = 1 / (small + 1);
    lane below = small * above;
    return lane_fma(growth * below, above, lane_select(gate < 0, below, above));
}

TR_INLINE lane tr_silu_backward(const lane *x)
{
    return x[0] * tr_gated_slope(x[1], x[1]);
}

// The normal distribution function, given exp(-x^2 / 2).
#ifdef TR_LANE_HAS_ELEMENTARY
// In f32 that saves an exponential. The series is a minimax fit of the tail over that, to 1e-7.
TR_INLINE lane tr_cdf_beside_bell(lane x, lane bell)
{
    const float series[] = {0.0367084305F, -0.153025569F, 0.185778491F, -0.0380305594F,
                            0.121048166F,  0.10341357F,   0.122467841F, 0.121639677F};
    lane t = 1 / lane_fma(lane_abs(x), lane_of(0.305F), lane_of(1));
    lane tail = TR_POLYNOMIAL(t, series) * (t * bell);
    return lane_select(x < 0, tail, 1 - tail);
}
#else
#define tr_cdf_beside_bell(x, bell) lane_normal_cdf(x)
#endif

TR_INLINE lane tr_gelu_backward(const lane *x)
{
    lane bell = lane_exp_bounded(x[1] * x[1] * -0.5F);
    lane reach = x[1] * lane_constant(M_2_SQRTPI * M_SQRT1_2 / 2);
    return x[0] * lane_fma(reach, bell, tr_cdf_beside_bell(x[1], bell));
}

TR_INLINE lane tr_gelu_tanh_backward(const lane *x)
{
    lane z = lane_max(lane_of(-100), lane_min(lane_of(100), x[1])); // so that the cube is finite
    lane slope = lane_fma(z * z, lane_constant(3 * TR_GELU_CUBIC), lane_constant(TR_GELU_LINEAR));
    return x[0] * tr_gated_slope(tr_gelu_gate(z), z * slope);
}

// Parameter: the factor inside the sigmoid.
TR_INLINE lane tr_swish_backward(const lane *x)
{
    return x[0] * tr_gated_slope(x[1] * x[2], x[1] * x[2]);
}

TR_INLINE lane tr_mish_backward(const lane *x)
{
    lane e = tr_mish_exp(x[1]);
    lane below = lane_fma(e, e + 2, lane_of(2));
    lane gate_slope = lane_select(x[1] > 20, lane_of(0), 4 * e * (e + 1) / (below * below));
    return x[0] * lane_fma(x[1], gate_slope, tr_mish_gate(e));
}

TR_INLINE lane tr_log_sigmoid_backward(const lane *x)
{
    return tr_gated(x[0], -x[1]);
}

// Parameters: the bounds. A lower one below zero stands for none, and the result outside [0, 1] is
// then NaN.
TR_INLINE lane tr_logit_backward(const lane *x)
{
    lane outside = lane_select(x[2] < 0, lane_of(NAN), lane_of(0));
    return lane_select((x[1] >= lane_max(x[2], lane_of(0))) & (x[1] <= x[3]),
                       x[0] / (x[1] * (1 - x[1])), outside);
}

// From here on, x[1] is the gate, whose gradient this is, and x[2] the other half.
TR_INLINE lane tr_glu_backward(const lane *x)
{
    lane small = lane_exp_bounded(-lane_abs(x[1]));
    return x[0] * (small / ((small + 1) * (small + 1))) * x[2];
}

TR_INLINE lane tr_swiglu_backward(const lane *x)
{
    return tr_silu_backward(x) * x[2];
}

TR_INLINE lane tr_geglu_backward(const lane *x)
{
    return tr_gelu_backward(x) * x[2];
}

TR_INLINE lane tr_geglu_tanh_backward(const lane *x)
{
    return tr_gelu_tanh_backward(x) * x[2];
}
#endif
