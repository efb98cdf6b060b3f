// Powers, logarithms and the other functions of a C maths library. A part of formulas.h.
#pragma once

#include "math/basic_formulas.h"

#include <math.h>

#ifdef TR_LANE_INTEGER
// By squaring. A negative power rounds toward zero, and that of 0 is 0, as in PyTorch.
TR_INLINE lane tr_pow(const lane *x)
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
TR_INLINE lane tr_pow(const lane *x)
{
    return lane_pow(x[0], x[1]);
}

TR_INLINE lane tr_sqrt(const lane *x)
{
    return lane_sqrt(x[0]);
}

TR_INLINE lane tr_rsqrt(const lane *x)
{
    return 1 / lane_sqrt(x[0]);
}

TR_INLINE lane tr_exp(const lane *x)
{
    return lane_exp(x[0]);
}

TR_INLINE lane tr_exp2(const lane *x)
{
    return lane_exp2(x[0]);
}

TR_INLINE lane tr_expm1(const lane *x)
{
    return lane_expm1(x[0]);
}

TR_INLINE lane tr_mul_exp(const lane *x)
{
    return x[0] * lane_exp(x[1]);
}

TR_INLINE lane tr_log(const lane *x)
{
    return lane_log(x[0]);
}

TR_INLINE lane tr_log2(const lane *x)
{
    return lane_log2(x[0]);
}

TR_INLINE lane tr_log10(const lane *x)
{
    return lane_log10(x[0]);
}

// The second term makes up for the rounding of 1 + x.
TR_INLINE lane tr_log_of_one_plus(lane x)
{
    lane sum = x + 1;
    lane lost = lane_select((sum > 0) & (sum < INFINITY), (x - (sum - 1)) / sum, lane_of(0));
    return lane_with_sign(lane_log(sum) + lost, x);
}

TR_INLINE lane tr_log1p(const lane *x)
{
    return tr_log_of_one_plus(x[0]);
}

// 0 where x[0] is, unless x[1] is NaN.
TR_INLINE lane tr_xlogy(const lane *x)
{
    return lane_select((x[0] == 0) & (x[1] == x[1]), lane_of(0), x[0] * lane_log(x[1]));
}

// |a - b|, and 0 for equal infinities.
TR_INLINE lane tr_gap(lane a, lane b)
{
    return lane_select(a == b, lane_of(0), lane_abs(a - b));
}

TR_INLINE lane tr_logaddexp(const lane *x)
{
    return lane_max(x[0], x[1]) + lane_log1p_unit(lane_exp(-tr_gap(x[0], x[1])));
}

TR_INLINE lane tr_logaddexp2(const lane *x)
{
    return lane_fma(lane_log1p_unit(lane_exp2(-tr_gap(x[0], x[1]))), lane_constant(M_LOG2E),
                    lane_max(x[0], x[1]));
}

TR_INLINE lane tr_sin(const lane *x)
{
    return lane_sin(x[0]);
}

TR_INLINE lane tr_cos(const lane *x)
{
    return lane_cos(x[0]);
}

TR_INLINE lane tr_tan(const lane *x)
{
    return lane_tan(x[0]);
}

TR_INLINE lane tr_asin(const lane *x)
{
    return lane_asin(x[0]);
}

TR_INLINE lane tr_acos(const lane *x)
{
    return lane_acos(x[0]);
}

TR_INLINE lane tr_atan(const lane *x)
{
    return lane_atan(x[0]);
}

// Whole turns are taken out before the product with pi, whose rounding would hide the zeros.
TR_INLINE lane tr_sinc(const lane *x)
{
    lane whole = lane_rint(x[0]);
    lane sine = lane_sin((x[0] - whole) * lane_constant(M_PI));
    lane signed_sine = lane_select(lane_rint(whole / 2) * 2 == whole, sine, -sine);
    return lane_select(x[0] == 0, lane_of(1), signed_sine / (x[0] * lane_constant(M_PI)));
}

TR_INLINE lane tr_atan2(const lane *x)
{
    return lane_atan2(x[0], x[1]);
}

TR_INLINE lane tr_hypot(const lane *x)
{
    return lane_hypot(x[0], x[1]);
}

// The first part of the unit vector along (x[0], x[1]), or 0 if both are.
TR_INLINE lane tr_direction(const lane *x)
{
    lane length = tr_hypot(x);
    return lane_select(length == 0, length, x[0] / length);
}

TR_INLINE lane tr_mul_cos(const lane *x)
{
    return x[0] * lane_cos(x[1]);
}

TR_INLINE lane tr_mul_sin(const lane *x)
{
    return x[0] * lane_sin(x[1]);
}

// Of a real number.
TR_INLINE lane tr_angle(const lane *x)
{
    return lane_select(x[0] < 0, lane_constant(M_PI), lane_select(x[0] >= 0, lane_of(0), x[0]));
}

TR_INLINE lane tr_tanh(const lane *x)
{
    return lane_tanh(x[0]);
}

// As 2 sinh(x / 2) cosh(x / 2), since exp(x) overflows before the result does.
TR_INLINE lane tr_sinh(const lane *x)
{
    lane excess = lane_expm1(lane_abs(x[0]) * 0.5F);
    lane grown = excess + 1;
    lane shrunk = 1 / grown;
    lane twice_sinh = excess + lane_min(excess * shrunk, lane_of(1));
    return lane_with_sign(twice_sinh * ((grown + shrunk) * 0.5F), x[0]);
}

TR_INLINE lane tr_cosh(const lane *x)
{
    lane root = lane_exp(lane_abs(x[0]) * 0.5F);
    return lane_fma(root * 0.5F, root, 0.5F / (root * root));
}

// Past this, x^2 + 1 rounds to x^2 even in f64.
#define TR_DWARFS_ONE 0x1p28F

TR_INLINE lane tr_asinh(const lane *x)
{
    lane a = lane_abs(x[0]);
    lane excess = lane_select(a > TR_DWARFS_ONE, a, a + a * a / (1 + lane_sqrt(a * a + 1)));
    lane doubled = lane_select(a > TR_DWARFS_ONE, lane_constant(M_LN2), lane_of(0));
    return lane_with_sign(tr_log_of_one_plus(excess) + doubled, x[0]);
}

TR_INLINE lane tr_acosh(const lane *x)
{
    lane above = x[0] - 1;
    lane excess = lane_select(above > TR_DWARFS_ONE, above, above + lane_sqrt(above * (x[0] + 1)));
    lane doubled = lane_select(above > TR_DWARFS_ONE, lane_constant(M_LN2), lane_of(0));
    return lane_select(above < 0, lane_of(NAN), tr_log_of_one_plus(excess) + doubled);
}

TR_INLINE lane tr_atanh(const lane *x)
{
    lane a = lane_abs(x[0]);
    return lane_with_sign(tr_log_of_one_plus((a + a) / (1 - a)) * 0.5F, x[0]);
}

TR_INLINE lane tr_erf(const lane *x)
{
    return lane_erf(x[0]);
}

TR_INLINE lane tr_erfc(const lane *x)
{
    return lane_erfc(x[0]);
}

#ifdef TR_LANE_HAS_ELEMENTARY
TR_INLINE lane tr_erfinv(const lane *x)
{
    return lane_erfinv(x[0]);
}
#else
// Winitzki's estimate, good to three digits, then Halley's method. Near 1 it solves for erfc.
TR_INLINE lane tr_erfinv(const lane *x)
{
    const double shape = 0.147;
    lane a = lane_abs(x[0]);
    lane depth = lane_log((1 - a) * (1 + a));
    lane middle = lane_fma(depth, lane_of(0.5F), lane_constant(M_2_PI / shape));
    lane spread = lane_sqrt(middle * middle - depth * lane_constant(1 / shape));
    lane y = lane_sqrt(lane_max(lane_of(0), spread - middle));
    for (int round = 0; round < 3; round++) {
        lane tail = 2 * lane_normal_cdf(y * lane_constant(-M_SQRT2));
        lane error = lane_select(a < 0.5F, lane_erf(y) - a, (1 - a) - tail);
        y -= error / lane_fma(y, error, lane_exp_bounded(-y * y) * lane_constant(M_2_SQRTPI));
    }
    return lane_with_sign(lane_select(a == 1, lane_of(INFINITY), y), x[0]);
}
#endif

// Parameters: what stands for NaN, for infinity and for minus infinity.
TR_INLINE lane tr_nan_to_num(const lane *x)
{
    lane bounded = lane_select(x[0] == INFINITY, x[2], lane_select(x[0] == -INFINITY, x[3], x[0]));
    return lane_select(x[0] != x[0], x[1], bounded);
}
#endif
