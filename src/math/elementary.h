// exp, log, tanh, erf and their relatives for f32, with no branches or tables. Each is right at
// NaN, the infinities, subnormals and zero. Errors are in units in the last place (ulp); the tests
// check them. The coefficients are minimax fits of the relative error.
//
// Needs an f32 `lane` with what formulas.h lists, and also:
//
//   lane_with_sign(magnitude, sign)  as copysign
//   lane_word                        an unsigned 32-bit lane
//   lane_bits(x), lane_of_bits(w)    to reinterpret one as the other
#pragma once

#include "core/base.h"

#include <math.h>

// ln 2 in two parts. The first is short enough that its product with any exponent is exact.
#define TR_LN2_HIGH 0.693359375F
#define TR_LN2_LOW (-2.12194440e-4F)
// Adding this rounds a small float to an integer, and leaves that integer in the sum's last bits.
#define TR_ROUNDER 0x1.8p23F
enum { TR_F32_FRACTION_BITS = 23, TR_F32_BIAS = 127 };

// The coefficients start with that of the highest power.
TR_INLINE lane tr_horner(lane x, const float *coefficient, int count)
{
    lane sum = lane_of(coefficient[0]);
#pragma GCC unroll 16
    for (int i = 1; i < count; i++)
        sum = lane_fma(sum, x, lane_of(coefficient[i]));
    return sum;
}
#define TR_POLYNOMIAL(x, coefficients) tr_horner(x, coefficients, (int)TR_COUNT_OF(coefficients))

// exp(x) = 2^n (1 + excess)
typedef struct {
    lane_word biased; // n + TR_F32_BIAS in the last ten bits
    lane excess;
} tr_exp_parts;

TR_INLINE tr_exp_parts tr_split_exp(lane x)
{
    const float series[] = {0.00138825167F, 0.00836653821F, 0.0416672006F, 0.166665435F,
                            0.49999997F};
    lane rounder = lane_of(TR_ROUNDER + TR_F32_BIAS);
    lane rounded = lane_fma(x, lane_of((float)M_LOG2E), rounder);
    lane n = rounded - rounder;
    lane r = lane_fma(n, lane_of(-TR_LN2_LOW), lane_fma(n, lane_of(-TR_LN2_HIGH), x));
    tr_exp_parts parts = {lane_bits(rounded), lane_fma(TR_POLYNOMIAL(r, series), r * r, r)};
    return parts;
}

// 2^n from its biased exponent; 0 and infinity at the two ends of the range.
TR_INLINE lane tr_power_of_two(lane_word biased)
{
    return lane_of_bits(biased << TR_F32_FRACTION_BITS);
}

// 1.5 ulp. Two factors carry the result into the subnormals and up to the largest float.
TR_INLINE lane lane_exp(lane x)
{
    tr_exp_parts parts = tr_split_exp(lane_min(lane_of(89), lane_max(lane_of(-105), x)));
    lane_word twice_biased = parts.biased + TR_F32_BIAS;
    lane_word half = twice_biased >> 1;
    lane first = tr_power_of_two(half);
    return lane_fma(parts.excess, first, first) * tr_power_of_two(twice_biased - half);
}

// A cheaper exp for x <= 88 or NaN, such as a softmax needs. A subnormal result may become 0.
TR_INLINE lane lane_exp_bounded(lane x)
{
    tr_exp_parts parts = tr_split_exp(lane_max(lane_of(-88), x));
    lane scale = tr_power_of_two(parts.biased);
    return lane_fma(parts.excess, scale, scale);
}

// exp(x) - 1 for |x| <= 88 or NaN, but for the sign of a zero.
TR_INLINE lane tr_expm1_bounded(lane x)
{
    tr_exp_parts parts = tr_split_exp(x);
    lane scale = tr_power_of_two(parts.biased);
    return lane_fma(parts.excess, scale, scale - 1);
}

// 2 ulp. A large result is formed at half its size, since 2^n alone may overflow.
TR_INLINE lane lane_expm1(lane x)
{
    tr_exp_parts parts = tr_split_exp(lane_min(lane_of(89), lane_max(lane_of(-88), x)));
    lane unit = lane_select(x > 1, lane_of(0.5F), lane_of(1));
    lane scale =
        tr_power_of_two(parts.biased + (lane_bits(unit) >> TR_F32_FRACTION_BITS) - TR_F32_BIAS);
    return lane_with_sign(lane_fma(parts.excess, scale, scale - unit) / unit, x);
}

// 3 ulp.
TR_INLINE lane lane_tanh(lane x)
{
    lane magnitude = lane_min(lane_of(10), lane_abs(x));
    lane grown = tr_expm1_bounded(magnitude + magnitude);
    return lane_with_sign(grown / (grown + 2), x);
}

// 1.5 ulp. With x = 2^n (1 + f) and 1 + f between sqrt(1/2) and sqrt(2), it is n ln 2 + log(1 + f).
TR_INLINE lane lane_log(lane x)
{
    const float series[] = {0.0873479173F, -0.143075004F, 0.149179816F, -0.165705115F,
                            0.199620724F,  -0.250017554F, 0.333339512F, -0.499999911F};
    const uint32_t root_half = 0x3f3504f3;
    const uint32_t one = 0x3f800000;
    lane_word bits = lane_bits(lane_select(x < 0x1p-126F, x * 0x1p23F, x)) + (one - root_half);
    lane bias = lane_select(x < 0x1p-126F, lane_of(TR_ROUNDER + TR_F32_BIAS + 23),
                            lane_of(TR_ROUNDER + TR_F32_BIAS));
    lane n = lane_of_bits(bits >> TR_F32_FRACTION_BITS | lane_bits(lane_of(TR_ROUNDER))) - bias;
    lane f = lane_of_bits((bits & ((1U << TR_F32_FRACTION_BITS) - 1)) + root_half) - 1;
    lane small = lane_fma(TR_POLYNOMIAL(f, series), f * f, n * TR_LN2_LOW) + f;
    lane result = lane_fma(n, lane_of(TR_LN2_HIGH), small);
    lane special = lane_select(x == 0, lane_of(-INFINITY), lane_select(x < 0, lane_of(NAN), x));
    return lane_select((x > 0) & (x < INFINITY), result, special);
}

// log(1 + x) for 0 <= x <= 1 or NaN, to 3 ulp, as 2 atanh(x / (2 + x)).
TR_INLINE lane lane_log1p_unit(lane x)
{
    const float series[] = {0.000547108823F, 0.00218764134F, 0.0125067271F, 0.0833330229F};
    lane s = x / lane_fma(x, lane_of(0.5F), lane_of(1));
    lane square = s * s;
    return lane_fma(TR_POLYNOMIAL(square, series) * square, s, s);
}

// log(erfc(|x|)), as -|x| (|x| + a rational function). It stops where erfc underflows.
TR_INLINE lane tr_log_erfc(lane x)
{
    const float above[] = {1.79427243e-05F, 0.00980937108F, 0.17914024F, 0.63222146F, 1.12837923F};
    const float below[] = {0.00191367196F, 0.058618363F, 0.351812661F, 0.882329941F, 1};
    lane a = lane_min(lane_of(10.5F), lane_abs(x));
    return -a * (a + TR_POLYNOMIAL(a, above) / TR_POLYNOMIAL(a, below));
}

// 6 ulp.
TR_INLINE lane lane_erf(lane x)
{
    return lane_with_sign(tr_expm1_bounded(lane_max(lane_of(-88), tr_log_erfc(x))), x);
}

// 4 + 4 x^2 ulp, about what rounding x itself costs. A subnormal result may become 0.
TR_INLINE lane lane_erfc(lane x)
{
    lane tail = lane_exp_bounded(tr_log_erfc(x));
    return lane_select(x < 0, 2 - tail, tail);
}
