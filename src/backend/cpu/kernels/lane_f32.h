// Functions of f32 lanes that are inline on the CPU alone, since they widen to f64 or leave their
// rare arguments to SLEEF. A part of lane_math.h; errors are stated as in math/elementary.h.
#pragma once

#include "math/elementary.h"

// Adding this rounds a small double to an integer, and leaves that integer in the sum's last bits.
#define WIDE_ROUNDER 0x1.8p52

// A lane's two halves in f64.
typedef struct {
    vf64 half[2];
} wide_lane;

TR_INLINE wide_lane lane_widen(lane x)
{
    vhalf_f32 half[2];
    vf32_split_parts(x, &half[0], &half[1]);
    return (wide_lane){{vf64_from_f32(half[0]), vf64_from_f32(half[1])}};
}

TR_INLINE lane lane_narrow(vf64 low, vf64 high)
{
    return vf32_join_parts(vf64_to_f32(low), vf64_to_f32(high));
}

TR_INLINE vf64 wide_polynomial(vf64 x, const double *coefficient, int count)
{
    vf64 sum = (vf64){0} + coefficient[0];
#pragma GCC unroll 8
    for (int i = 1; i < count; i++)
        sum = vf64_fma(sum, x, (vf64){0} + coefficient[i]);
    return sum;
}

// log2(x) to 37 bits, from the series of atanh(f / (2 + f)).
TR_INLINE wide_lane wide_log2(lane x)
{
    const double series[] = {0.3407473665163685, 0.41167175304371406, 0.57708360181280915,
                             0.96179667324806761, 2.8853900817901663};
    const tr_log_parts parts = tr_split_log(x);
    const wide_lane f = lane_widen(parts.excess);
    wide_lane log = lane_widen(parts.exponent);
    for (int k = 0; k < 2; k++) {
        vf64 s = f.half[k] / (f.half[k] + 2);
        log.half[k] = vf64_fma(wide_polynomial(s * s, series, TR_COUNT_OF(series)), s, log.half[k]);
    }
    return log;
}

// 2^t to 28 bits, where that is within the range of f32.
TR_INLINE vf64 wide_exp2(vf64 t)
{
    const double series[] = {0.00015353359152816756,
                             0.0013398875441675458,
                             0.0096184373769714337,
                             0.055503324678727137,
                             0.24022647913339024,
                             0.6931472028571235,
                             1};
    const double rounder = WIDE_ROUNDER + 1023;
    t = VEC_FN_F64(min)((vf64){0} + 200, VEC_FN_F64(max)((vf64){0} - 200, t));
    vf64 rounded = t + rounder;
    vf64 scale = (vf64)((vi64)rounded << 52);
    return wide_polynomial(t - (rounded - rounder), series, TR_COUNT_OF(series)) * scale;
}

// 2.5 ulp, and exact at a power of two.
TR_INLINE lane lane_log2(lane x)
{
    const tr_log_parts parts = tr_split_log(x);
    return lane_fma(tr_log_of_fraction(parts), lane_constant(M_LOG2E), parts.exponent);
}

// 0.51 ulp, so that a power of ten gives a whole number.
TR_INLINE lane lane_log10(lane x)
{
    const wide_lane log = wide_log2(x);
    return lane_narrow(log.half[0] * (M_LN2 / M_LN10), log.half[1] * (M_LN2 / M_LN10));
}

// 0.55 ulp, so that a result is exact if it can be. The special cases are C's.
TR_INLINE lane lane_pow(lane x, lane y)
{
    const wide_lane log = wide_log2(lane_abs(x));
    const wide_lane power = lane_widen(y);
    lane size =
        lane_narrow(wide_exp2(log.half[0] * power.half[0]), wide_exp2(log.half[1] * power.half[1]));
    lane_mask is_whole = lane_rint(y) == y;
    lane_mask is_odd = is_whole & (lane_rint(y * 0.5F) != y * 0.5F);
    lane_mask has_no_value = (x < 0) & (x > -INFINITY) & ~is_whole;
    lane_mask is_one = (y == 0) | (x == 1) | ((x == -1) & (lane_abs(y) == INFINITY));
    lane_mask sign = (lane_mask)x & LANE_SIGN_BIT & is_odd;
    return lane_select(is_one, lane_of(1), (lane)((lane_mask)size | sign | has_no_value));
}

// 1.5 ulp.
TR_INLINE lane lane_exp2(lane x)
{
    const float series[] = {0.000153293106F, 0.00133909704F, 0.00961849932F,
                            0.0555035956F,   0.240226477F,   0.693147182F};
    const lane rounder = lane_of(TR_ROUNDER + TR_F32_BIAS);
    x = lane_min(lane_of(129), lane_max(lane_of(-152), x));
    lane rounded = x + rounder;
    lane r = x - (rounded - rounder);
    return tr_join_exp((tr_exp_parts){lane_bits(rounded), TR_POLYNOMIAL(r, series) * r});
}

// Up to here, three fused products take whole turns out of an angle with no loss.
#define NEAR_ANGLE 0x1p17F

// sin(a - turns * pi), where that angle is within 1.6 of zero.
TR_INLINE lane sine_after(lane a, lane turns)
{
    const float pi[] = {0x1.921fb6p+1F, -0x1.777a5cp-24F, -0x1.ee59dap-49F};
    const float series[] = {2.59978151e-06F, -0.000198069538F, 0.00833303109F, -0.166666582F};
    for (int k = 0; k < 3; k++)
        a = lane_fma(turns, lane_of(-pi[k]), a);
    lane square = a * a;
    return lane_fma(TR_POLYNOMIAL(square, series), square * a, a);
}

// Each is within 2.5 ulp up to NEAR_ANGLE, and 3.5 past it.
TR_INLINE lane lane_sin(lane x)
{
    lane a = lane_abs(x);
    lane rounded = lane_fma(a, lane_constant(M_1_PI), lane_of(TR_ROUNDER));
    lane_word sign = lane_bits(rounded) << 31 ^ lane_bits(x) ^ lane_bits(a);
    lane near = lane_of_bits(lane_bits(sine_after(a, rounded - TR_ROUNDER)) ^ sign);
    if (__builtin_expect(lane_any(a > NEAR_ANGLE), false))
        return lane_select(a > NEAR_ANGLE, LANE_SLEEF(sin, u35)(x), near);
    return near;
}

TR_INLINE lane lane_cos(lane x)
{
    lane a = lane_abs(x);
    lane rounded = lane_fma(a, lane_constant(M_1_PI), lane_of(0.5F)) + TR_ROUNDER;
    lane sine = sine_after(a, rounded - TR_ROUNDER - 0.5F);
    lane near = lane_of_bits(lane_bits(sine) ^ lane_bits(rounded) << 31);
    if (__builtin_expect(lane_any(a > NEAR_ANGLE), false))
        return lane_select(a > NEAR_ANGLE, LANE_SLEEF(cos, u35)(x), near);
    return near;
}
