// What formulas.h needs, for a `lane` that is one number: in the reference, and on a GPU. Define
// first the type and its TR_LANE_<class>. An integer lane has 64 bits. A complex one brings its own
// lane_mul and lane_div. With TR_LANE_HAS_ELEMENTARY, the functions of elementary.h are left to it.
#pragma once

#include <math.h>

#define lane_of(constant) ((lane)(constant))
#define lane_constant lane_of
#define lane_any(mask) (mask)
#define lane_select(mask, if_true, if_false) ((mask) ? (if_true) : (if_false))
#define lane_equal(a, b) ((a) == (b))
#define lane_is_zero(x) lane_equal(x, lane_of(0))
#ifndef lane_fma
#define lane_fma(a, b, c) (lane_mul(a, b) + (c))
#endif

#ifndef TR_LANE_COMPLEX
#define lane_mul(a, b) ((a) * (b))
#define lane_div(a, b) ((a) / (b))
#define lane_min(a, b) ((a) < (b) ? (a) : (b))
#define lane_max(a, b) ((a) > (b) ? (a) : (b))
#endif

#ifdef TR_LANE_INTEGER
#define LANE_BITS 64
#define lane_minimum lane_min
#define lane_maximum lane_max
#define lane_abs(x) (lane_of(-1) > 0 ? (x) : lane_max(x, lane_of(0 - (uint64_t)(x))))
#define lane_shift(x, count, is_left) ((is_left) ? (x) << (count) : (x) >> (count))
#define lane_quotient lane_div
#endif

#ifdef TR_LANE_FLOAT
#define lane_minimum(a, b) (isnan(a) ? (a) : lane_min(a, b))
#define lane_maximum(a, b) (isnan(a) ? (a) : lane_max(a, b))
#define lane_abs fabs
#define lane_with_sign copysign
#define lane_floor floor
#define lane_ceil ceil
#define lane_trunc trunc
#define lane_rint rint
#define lane_fmod fmod
#define lane_sqrt sqrt
#define lane_pow pow
#define lane_hypot hypot
#define lane_exp2 exp2
#define lane_log2 log2
#define lane_log10 log10
#define lane_sin sin
#define lane_cos cos
#define lane_tan tan
#define lane_asin asin
#define lane_acos acos
#define lane_atan atan
#define lane_atan2 atan2
#ifndef TR_LANE_HAS_ELEMENTARY
#define lane_exp exp
#define lane_exp_bounded exp
#define lane_one_plus_decay(x) (1 + exp(-(x)))
#define lane_expm1 expm1
#define lane_log log
#define lane_log1p_unit log1p
#define lane_tanh tanh
#define lane_erf erf
#define lane_erfc erfc
#define lane_normal_cdf(x) (erfc(lane_constant(-M_SQRT1_2) * (x)) / 2)
#endif
#endif
