// The element-wise parts of losses. A part of formulas.h. A loss takes the input and the target;
// its `backward` takes the gradient of the loss before them.
#pragma once

#include "math/activations.h"
#include "math/arithmetic.h"
#include "math/maths.h"

#ifdef TR_LANE_FLOAT
TR_INLINE lane tr_l1(const lane *x)
{
    return lane_abs(x[0] - x[1]);
}

TR_INLINE lane tr_mse_backward(const lane *x)
{
    return (x[1] - x[2]) * 2 * x[0];
}

TR_INLINE lane tr_l1_backward(const lane *x)
{
    lane difference = x[1] - x[2];
    return x[0] * tr_sign(&difference);
}

// Parameter: the distance at which the square turns into a line.
TR_INLINE lane tr_smooth_l1(const lane *x)
{
    lane a = tr_l1(x);
    return lane_select(a < x[2], 0.5F * a * (a / x[2]), a - 0.5F * x[2]);
}

TR_INLINE lane tr_smooth_l1_backward(const lane *x)
{
    lane difference = x[1] - x[2];
    return lane_select(lane_abs(difference) >= x[3], tr_l1_backward(x), x[0] * (difference / x[3]));
}

// Parameter: the weight. As in PyTorch, the logarithms stop at -100.
TR_INLINE lane tr_bce(const lane *x)
{
    lane hit = lane_max(lane_of(-100), lane_log(x[0]));
    lane miss = lane_max(lane_of(-100), tr_log_of_one_plus(-x[0]));
    return ((x[1] - 1) * miss - x[1] * hit) * x[2];
}

// Parameter: the weight.
TR_INLINE lane tr_bce_backward(const lane *x)
{
    return x[0] * (x[1] - x[2]) / lane_max(lane_constant(1e-12), (1 - x[1]) * x[1]) * x[3];
}

// Parameters: the weight, and a further one of the positive term.
TR_INLINE lane tr_bce_with_logits(const lane *x)
{
    lane shared = lane_log1p_unit(lane_exp_bounded(-lane_abs(x[0])));
    lane hit = lane_max(lane_of(0), -x[0]) + shared;
    lane miss = lane_max(lane_of(0), x[0]) + shared;
    return lane_fma(x[3] * x[1], hit, (1 - x[1]) * miss) * x[2];
}

// sigmoid(x), given exp(-|x|).
TR_INLINE lane tr_logistic(lane x, lane small)
{
    return lane_select(x < 0, small, lane_of(1)) / (small + 1);
}

// Parameters: the same two.
TR_INLINE lane tr_bce_with_logits_backward(const lane *x)
{
    lane small = lane_exp_bounded(-lane_abs(x[1]));
    lane hit = x[4] * x[2] * tr_logistic(-x[1], small);
    return x[0] * ((1 - x[2]) * tr_logistic(x[1], small) - hit) * x[3];
}

TR_INLINE lane tr_kl_div(const lane *x)
{
    const lane target_twice[] = {x[1], x[1]};
    return tr_xlogy(target_twice) - x[1] * x[0];
}

// The target is a logarithm, as the input is.
TR_INLINE lane tr_kl_div_log(const lane *x)
{
    return lane_exp(x[1]) * (x[1] - x[0]);
}

TR_INLINE lane tr_kl_div_backward(const lane *x)
{
    return -x[0] * x[2];
}

TR_INLINE lane tr_kl_div_log_backward(const lane *x)
{
    return -x[0] * lane_exp(x[2]);
}

TR_INLINE lane tr_kl_div_target_backward(const lane *x)
{
    return lane_select(x[2] == 0, lane_of(0), x[0] * (lane_log(x[2]) + 1 - x[1]));
}

TR_INLINE lane tr_kl_div_log_target_backward(const lane *x)
{
    return x[0] * lane_exp(x[2]) * (x[2] - x[1] + 1);
}

TR_INLINE lane tr_soft_margin(const lane *x)
{
    return tr_smooth_relu(-x[0] * x[1]);
}

TR_INLINE lane tr_soft_margin_backward(const lane *x)
{
    return tr_gated(-x[0] * x[2], -x[1] * x[2]);
}
#endif
