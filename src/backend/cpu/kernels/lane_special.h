// The functions on lanes that only the map loops need. Define first what lane.h asks for.
//
//   integer lanes   LANE_BITS, lane_shift, and lane_quotient, which truncates and must not overflow
//   float lanes     lane_fmod, lane_tan, lane_erfc, ..., each as C's function
#pragma once

#include "backend/cpu/kernels/lane.h"

#ifdef TR_LANE_INTEGER
#define LANE_BITS (8 * LANE_SIZE)

// For counts from 0 to LANE_BITS - 1. x86 shifts narrow elements only all by one count, so those go
// by each bit of theirs in turn.
TR_INLINE lane lane_shift(lane x, lane count, bool is_left)
{
    if (LANE_SIZE >= 4)
        return is_left ? x << count : x >> count;
#pragma GCC unroll 4
    for (int by = 1; by < LANE_BITS; by *= 2)
        x = lane_select((count & (scalar)by) == 0, x, is_left ? x << by : x >> by);
    return x;
}

// Processors divide vectors only of floats, whose quotient is exact enough for narrow integers.
static __attribute__((noinline)) lane lane_quotient(lane a, lane b)
{
    scalar quotient[SCALARS];
    for (int i = 0; i < SCALARS; i++)
        quotient[i] = LANE_SIZE < 4          ? (scalar)(int32_t)((float)a[i] / (float)b[i])
                      : LANE_DTYPE == TR_I32 ? (scalar)((double)a[i] / (double)b[i])
                                             : (scalar)(a[i] / b[i]);
    return (lane)vec_load(quotient);
}
#endif

#ifdef TR_LANE_FLOAT
#include <math.h>

#if LANE_SIZE == 4
#define TR_LANE_HAS_ELEMENTARY
#define LANE_WHOLE_FROM 0x1p23F // every value of this size is a whole number
#else
#define LANE_WHOLE_FROM 0x1p52
#define lane_erfc LANE_SLEEF(erfc, u15)
#endif

#define lane_tan LANE_SLEEF(tan, u35)
#define lane_asin LANE_SLEEF(asin, u35)
#define lane_acos LANE_SLEEF(acos, u35)
#define lane_atan LANE_SLEEF(atan, u35)
#define lane_atan2 LANE_SLEEF(atan2, u35)
#define lane_hypot LANE_SLEEF(hypot, u05)

static __attribute__((noinline)) lane fmod_one_by_one(lane a, lane b)
{
    for (int i = 0; i < SCALARS; i++)
        a[i] = (scalar)fmod(a[i], b[i]);
    return a;
}

// Exact. A small quotient is right or one too large, and a fused product leaves the rest unrounded.
TR_INLINE lane lane_fmod(lane a, lane b)
{
    lane divisor = lane_abs(b);
    lane quotient = lane_trunc(lane_abs(a) / divisor);
    if (!VEC_IS_CURRENT || lane_any(~((quotient < LANE_WHOLE_FROM) & (divisor < INFINITY))))
        return fmod_one_by_one(a, b);
    lane rest = lane_fma(-quotient, divisor, lane_abs(a));
    return lane_with_sign(lane_select(rest < 0, rest + divisor, rest), a);
}
#endif
