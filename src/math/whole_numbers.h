// Bits, rounding, and division with a whole quotient. A part of formulas.h.
#pragma once

#include "math/basic_formulas.h"

// Marks a value that must be rounded to the compute type, for a lane that is wider than that.
#ifndef lane_rounded
#define lane_rounded(x) (x)
#endif

#ifdef TR_LANE_INTEGER
TR_INLINE lane tr_bit_and(const lane *x)
{
    return x[0] & x[1];
}

TR_INLINE lane tr_bit_or(const lane *x)
{
    return x[0] | x[1];
}

TR_INLINE lane tr_bit_xor(const lane *x)
{
    return x[0] ^ x[1];
}

// A count below 0 or past the width shifts every bit out, as in PyTorch.
TR_INLINE lane tr_shift_left(const lane *x)
{
    return lane_select((x[1] & (LANE_BITS - 1)) == x[1],
                       lane_shift(x[0], x[1] & (LANE_BITS - 1), true), lane_of(0));
}

TR_INLINE lane tr_shift_right(const lane *x)
{
    lane count = x[1] & (LANE_BITS - 1);
    return lane_select(count == x[1], lane_shift(x[0], count, false), x[0] >> (LANE_BITS - 1) >> 1);
}

// The processor would trap on x / 0 and on the lowest integer / -1. A product gives 0 for the
// one, and wraps for the other.
TR_INLINE lane tr_trunc_div(const lane *x)
{
    lane one = lane_of(1);
    lane quotient =
        lane_quotient(x[0], lane_select((x[1] == 0) | (lane_abs(x[1]) == one), one, x[1]));
    return lane_select((x[1] == 0) | (lane_abs(x[1]) == one), x[0] * x[1], quotient);
}

TR_INLINE lane tr_fmod(const lane *x)
{
    return lane_select(x[1] == 0, x[1], x[0] - tr_trunc_div(x) * x[1]);
}

TR_INLINE lane tr_gcd(const lane *x)
{
    lane pair[] = {x[0], x[1]};
    while (lane_any(pair[1] != 0)) {
        lane rest = tr_fmod(pair);
        pair[0] = lane_select(pair[1] != 0, pair[1], pair[0]);
        pair[1] = rest;
    }
    return lane_abs(pair[0]);
}
#endif

#ifdef TR_LANE_FLOAT
TR_INLINE lane tr_floor(const lane *x)
{
    return lane_floor(x[0]);
}

TR_INLINE lane tr_ceil(const lane *x)
{
    return lane_ceil(x[0]);
}

TR_INLINE lane tr_trunc(const lane *x)
{
    return lane_trunc(x[0]);
}

// Halves go to the even neighbour.
TR_INLINE lane tr_round(const lane *x)
{
    return lane_rint(x[0]);
}

// Parameter: the parts into which a whole is cut.
TR_INLINE lane tr_round_to_parts(const lane *x)
{
    return lane_rint(lane_rounded(x[0] * x[1])) / x[1];
}

// Parameter: the wholes that make a unit.
TR_INLINE lane tr_round_to_units(const lane *x)
{
    return lane_rint(lane_rounded(x[0] / x[1])) * x[1];
}

// As in PyTorch, the quotient is rounded to the compute type first: 1 / 0.1F gives 10.
TR_INLINE lane tr_trunc_div(const lane *x)
{
    return lane_trunc(lane_rounded(x[0] / x[1]));
}

TR_INLINE lane tr_frac(const lane *x)
{
    return x[0] - lane_trunc(x[0]);
}

TR_INLINE lane tr_fmod(const lane *x)
{
    return lane_fmod(x[0], x[1]);
}
#endif

#ifndef TR_LANE_COMPLEX
// 1 where truncating rounded the quotient up, given what it left over.
TR_INLINE lane tr_overshoot(lane rest, lane divisor)
{
    lane zero = lane_of(0);
    return TR_ONE_IF(((rest < zero) & (divisor > zero)) | ((rest > zero) & (divisor < zero)));
}

// It has the sign of the divisor.
TR_INLINE lane tr_remainder(const lane *x)
{
    lane rest = tr_fmod(x);
    return lane_select(tr_overshoot(rest, x[1]) == 0, rest, rest + x[1]);
}
#endif

#ifdef TR_LANE_INTEGER
TR_INLINE lane tr_floor_div(const lane *x)
{
    lane quotient = tr_trunc_div(x);
    return quotient - tr_overshoot(x[0] - quotient * x[1], x[1]);
}
#endif

#ifdef TR_LANE_FLOAT
// As in Python. The floor of the rounded quotient could be one too high.
TR_INLINE lane tr_floor_div(const lane *x)
{
    lane rest = tr_fmod(x);
    lane near = (x[0] - rest) / x[1] - tr_overshoot(rest, x[1]);
    lane below = lane_floor(near);
    lane whole = below + TR_ONE_IF(near - below > 0.5F);
    lane plain = x[0] / x[1];
    return lane_select(x[1] == 0, plain, lane_with_sign(whole, plain));
}
#endif
