// exp, log, tanh, erf and their relatives for f32, with no tables. Each is right at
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

// The coefficients start with that of the highest power. Horner's rule runs on pairs of them, since
// the length of the chain of operations, more than their number, sets these functions' speed.
TR_INLINE lane tr_polynomial(lane x, const float *coefficient, int count)
{
    lane sum = lane_of(coefficient[0]);
    if (count % 2 == 0)
        sum = lane_fma(sum, x, lane_of(coefficient[1]));
#pragma GCC unroll 8
    for (int i = 2 - count % 2; i < count; i += 2)
        sum =
            lane_fma(sum, x * x, lane_fma(x, lane_of(coefficient[i]), lane_of(coefficient[i + 1])));
    return sum;
}
#define TR_POLYNOMIAL(x, coefficients) \
    tr_polynomial(x, coefficients, (int)TR_COUNT_OF(coefficients))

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

// Two factors carry the result into the subnormals and up to the largest float.
TR_INLINE lane tr_join_exp(tr_exp_parts parts)
{
    lane_word twice_biased = parts.biased + TR_F32_BIAS;
    lane_word half = twice_biased >> 1;
    lane first = tr_power_of_two(half);
    return lane_fma(parts.excess, first, first) * tr_power_of_two(twice_biased - half);
}

// 1.5 ulp. The short cut for normal results gives the same bits.
TR_INLINE lane lane_exp(lane x)
{
    if (!lane_any(lane_abs(x) > 87)) {
        tr_exp_parts parts = tr_split_exp(x);
        return (parts.excess + 1) * tr_power_of_two(parts.biased);
    }
    return tr_join_exp(tr_split_exp(lane_min(lane_of(89), lane_max(lane_of(-105), x))));
}

// A cheaper exp for x <= 88 or NaN, such as a softmax needs. A subnormal result may become 0.
TR_INLINE lane lane_exp_bounded(lane x)
{
    tr_exp_parts parts = tr_split_exp(lane_max(lane_of(-88), x));
    lane scale = tr_power_of_two(parts.biased);
    return lane_fma(parts.excess, scale, scale);
}

// 1 + exp(-x), to 2 ulp. It is infinite from a little before it should be, where x < -88.3.
TR_INLINE lane lane_one_plus_decay(lane x)
{
    tr_exp_parts parts = tr_split_exp(-lane_min(lane_of(88), lane_max(lane_of(-89), x)));
    return lane_fma(parts.excess + 1, tr_power_of_two(parts.biased), lane_of(1));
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
    lane_word sign = lane_bits(x) & lane_bits(lane_of(-0.0F));
    return lane_of_bits(lane_bits(grown) ^ sign) / (grown + 2);
}

// x = 2^exponent (1 + excess), with 1 + excess between sqrt(1/2) and sqrt(2). Both are finite, even
// where x has no logarithm.
typedef struct {
    lane exponent, excess;
} tr_log_parts;

// For an x that is not subnormal, and has been multiplied by 2^raised.
TR_INLINE tr_log_parts tr_split_normal(lane x, lane raised)
{
    const uint32_t root_half = 0x3f3504f3;
    const uint32_t one = 0x3f800000;
    lane_word bits = lane_bits(x) + (one - root_half);
    lane biased = lane_of_bits(bits >> TR_F32_FRACTION_BITS | lane_bits(lane_of(TR_ROUNDER)));
    tr_log_parts parts = {biased - (raised + (TR_ROUNDER + TR_F32_BIAS)),
                          lane_of_bits((bits & ((1U << TR_F32_FRACTION_BITS) - 1)) + root_half) -
                              1};
    return parts;
}

// The exponent is the whole result for an x that is not positive and finite.
TR_INLINE tr_log_parts tr_split_log(lane x)
{
    if (!lane_any(lane_bits(x) - 0x00800000U >= 0x7f000000U)) // all are positive and normal
        return tr_split_normal(x, lane_of(0));
    tr_log_parts parts = tr_split_normal(lane_select(x < 0x1p-126F, x * 0x1p23F, x),
                                         lane_select(x < 0x1p-126F, lane_of(23), lane_of(0)));
    lane special = lane_select(x == 0, lane_of(-INFINITY), lane_select(x < 0, lane_of(NAN), x));
    parts.exponent = lane_select((x > 0) & (x < INFINITY), parts.exponent, special);
    return parts;
}

TR_INLINE lane tr_log_of_fraction(tr_log_parts parts)
{
    const float series[] = {0.0873479173F, -0.143075004F, 0.149179816F, -0.165705115F,
                            0.199620724F,  -0.250017554F, 0.333339512F, -0.499999911F};
    lane f = parts.excess;
    return lane_fma(TR_POLYNOMIAL(f, series), f * f, f);
}

// 1.5 ulp.
TR_INLINE lane lane_log(lane x)
{
    tr_log_parts parts = tr_split_log(x);
    return lane_fma(parts.exponent, lane_constant(M_LN2), tr_log_of_fraction(parts));
}

// log(1 + x) for 0 <= x <= 1 or NaN, to 3 ulp, as 2 atanh(x / (2 + x)).
TR_INLINE lane lane_log1p_unit(lane x)
{
    const float series[] = {0.000547108823F, 0.00218764134F, 0.0125067271F, 0.0833330229F};
    lane s = x / lane_fma(x, lane_of(0.5F), lane_of(1));
    lane square = s * s;
    return lane_fma(TR_POLYNOMIAL(square, series) * square, s, s);
}

// -log2(erfc(a / sqrt(2))) / a, for 0 <= a <= 13.
TR_INLINE lane tr_tail_slope(lane a)
{
    const float above[] = {4.18143236e-06F, 0.00345029007F, 0.0906389281F, 0.45363313F,
                           1.15110409F};
    const float below[] = {0.000463531615F, 0.0204892084F, 0.174789637F, 0.621800601F, 1};
    return lane_fma(a, lane_constant(M_LOG2E / 2),
                    TR_POLYNOMIAL(a, above) / TR_POLYNOMIAL(a, below));
}

// 6 ulp.
TR_INLINE lane lane_erf(lane x)
{
    lane a = lane_min(lane_of(4), lane_abs(x));
    lane slope = tr_tail_slope(a * lane_constant(M_SQRT2)) * lane_constant(-M_SQRT2 * M_LN2);
    return lane_with_sign(tr_expm1_bounded(a * slope), x);
}

// 6 ulp. The series is of (1 + 2a) exp(a^2) erfc(a). The head of a has an exact square.
TR_INLINE lane lane_erfc(lane x)
{
    const float series[] = {-0.000408301566F, -0.000831042766F, 0.00215142453F,
                            0.00648965826F,   -0.0145516628F,   -0.0396556146F,
                            0.203711271F,     -0.369742393F,    0.276978403F};
    lane a = lane_min(lane_of(10.1F), lane_abs(x));
    lane t = 2 * a / (a + 2);
    lane scaled = lane_fma(TR_POLYNOMIAL(t - 1, series), t, lane_of(1)) / (2 * a + 1);
    lane head = lane_of_bits(lane_bits(a) & 0xfffff000U);
    scaled = lane_fma(tr_expm1_bounded((head - a) * (head + a)), scaled, scaled);
    lane tail = lane_exp(-head * head) * scaled;
    return lane_select(x < 0, 2 - tail, tail);
}

// 6 ulp. The series are of erfinv(a) / a, in depth = -log(1 - a^2) and, near 1, in its root.
TR_INLINE lane lane_erfinv(lane x)
{
    const float middle[] = {2.79911738e-08F, 3.43029342e-07F, -3.52227789e-06F,
                            -4.3892237e-06F, 0.000218577625F, -0.00125373085F,
                            -0.00417767931F, 0.246640742F,    1.50140941F};
    const float tail[] = {-0.000199672591F, 0.000100840531F, 0.00134853239F,
                          -0.0036733388F,   0.00573988492F,  -0.00762247434F,
                          0.0094388146F,    1.00167406F,     2.83297682F};
    lane a = lane_abs(x);
    lane depth = -lane_log((1 - a) * (1 + a));
    lane ratio = lane_select(depth < 5, TR_POLYNOMIAL(depth - 2.5F, middle),
                             TR_POLYNOMIAL(lane_sqrt(lane_abs(depth)) - 3, tail));
    return x * lane_select(a == 1, lane_of(INFINITY), ratio);
}

// erfc(-x / sqrt(2)) / 2, to 4 ulp. Below zero add 2 x^2 ulp, about what rounding x itself costs.
// A subnormal result may become 0.
TR_INLINE lane lane_normal_cdf(lane x)
{
    const float series[] = {0.0013264725F, 0.00967151299F, 0.0555073358F, 0.240222424F,
                            0.693147004F};
    lane a = lane_min(lane_of(13), lane_abs(x));
    lane slope = tr_tail_slope(a);
    // The tail is 2^(-a slope) / 2.
    lane rounder = lane_of(TR_ROUNDER + TR_F32_BIAS - 1);
    lane rounded = lane_fma(-a, slope, rounder);
    lane r = lane_fma(-a, slope, rounder - rounded);
    lane scale = tr_power_of_two(lane_bits(rounded));
    lane tail = lane_fma(TR_POLYNOMIAL(r, series), r, lane_of(1)) * scale;
    return lane_select(x < 0, tail, 1 - tail);
}
