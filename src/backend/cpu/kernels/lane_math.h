// Maths on real lanes. Define first what lane.h asks for.
//
//   any real lane   lane_min, lane_max, lane_minimum, lane_maximum, lane_abs
//   float lanes     lane_with_sign, lane_sqrt, lane_floor, ..., and the functions of
//                   math/elementary.h and lane_f32.h: lane_exp, lane_log, lane_sin, lane_pow, ...
#pragma once

#include "backend/cpu/kernels/lane.h"

#ifdef TR_LANE_FLOAT
#include "backend/cpu/kernels/vec_round.h"
#if LANE_SIZE == 4
#define LANE_FN VEC_FN_F32
#define LANE_SLEEF VEC_SLEEF_F32
#define LANE_ROUND VEC_ROUND_F32
#else
#define LANE_FN VEC_FN_F64
#define LANE_SLEEF VEC_SLEEF_F64
#define LANE_ROUND VEC_ROUND_F64
#endif
#endif

// These two give b if either is NaN, or if the two are equal.
#if defined(TR_LANE_FLOAT) && defined(VEC_HAS_SELECTING_MIN_MAX)
#define lane_min LANE_FN(min)
#define lane_max LANE_FN(max)
#elif !defined(TR_LANE_COMPLEX)
TR_INLINE lane lane_min(lane a, lane b)
{
    return lane_select(a < b, a, b);
}

TR_INLINE lane lane_max(lane a, lane b)
{
    return lane_select(a > b, a, b);
}
#endif

#ifdef TR_LANE_FLOAT
#define LANE_SIGN_BIT ((lane_mask)lane_of(-0.0F))

TR_INLINE lane lane_abs(lane x)
{
    return (lane)((lane_mask)x & ~LANE_SIGN_BIT);
}

// As copysign.
TR_INLINE lane lane_with_sign(lane magnitude, lane sign)
{
    return lane_select(LANE_SIGN_BIT, sign, magnitude);
}

// These two give NaN if either is NaN.
TR_INLINE lane lane_minimum(lane a, lane b)
{
    return (lane)((lane_mask)lane_min(a, b) | (a != a));
}

TR_INLINE lane lane_maximum(lane a, lane b)
{
    return (lane)((lane_mask)lane_max(a, b) | (a != a));
}

#define lane_sqrt LANE_FN(sqrt)
#define lane_floor(x) LANE_ROUND(floor, NEG_INF, rndm, x)
#define lane_ceil(x) LANE_ROUND(ceil, POS_INF, rndp, x)
#define lane_trunc(x) LANE_ROUND(trunc, ZERO, rnd, x)
#define lane_rint(x) LANE_ROUND(rint, NEAREST_INT, rndn, x)

#if LANE_SIZE == 4
typedef vu32 lane_word;
#define lane_bits(x) ((lane_word)(x))
#define lane_of_bits(word) ((lane)(word))
#include "math/elementary.h"
#else
#define lane_exp LANE_SLEEF(exp, u10)
#define lane_exp_bounded lane_exp
#define lane_one_plus_decay(x) (1 + lane_exp(-(x)))
#define lane_expm1 LANE_SLEEF(expm1, u10)
#define lane_log LANE_SLEEF(log, u10)
#define lane_log1p_unit LANE_SLEEF(log1p, u10)
#define lane_tanh LANE_SLEEF(tanh, u35)
#define lane_erf LANE_SLEEF(erf, u10)
#define lane_normal_cdf(x) (LANE_SLEEF(erfc, u15)(-M_SQRT1_2 * (x)) / 2)
#endif

#if LANE_SIZE == 4 && VEC_IS_CURRENT
#include "backend/cpu/kernels/lane_f32.h"
#else
#define lane_sin LANE_SLEEF(sin, u35)
#define lane_cos LANE_SLEEF(cos, u35)
#define lane_pow LANE_SLEEF(pow, u10)
#define lane_exp2 LANE_SLEEF(exp2, u10)
#define lane_log2 LANE_SLEEF(log2, u35)
#define lane_log10 LANE_SLEEF(log10, u10)
#endif
#elif defined(TR_LANE_INTEGER)
#define lane_minimum lane_min
#define lane_maximum lane_max

// The most negative integer stays as it is.
TR_INLINE lane lane_abs(lane x)
{
    return (scalar)-1 > 0 ? x : lane_max(x, -x);
}
#endif
