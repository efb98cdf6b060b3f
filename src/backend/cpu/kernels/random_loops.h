// The float distributions, for one compute type. Define first what lane.h asks for, and
// SHAPE_DRAWS, the function's name.
#pragma once

#include "backend/cpu/kernels/lane.h"
#include "backend/cpu/kernels/random.h"

#define FRACTION_BITS (LANE_SIZE == 4 ? 24 : 53)
#define EVEN_PLACE(i) (2 * (i))
#define ODD_PLACE(i) (2 * (i) + 1)
#define LOW_PAIRS(i) ((i) / 2 + (i) % 2 * SCALARS)
#define HIGH_PAIRS(i) (LOW_PAIRS(i) + SCALARS / 2)

TR_INLINE lane load_fraction(const char *words, int last_bit)
{
    const int64_t whole = (int64_t)1 << FRACTION_BITS;
    lane_mask bits = (lane_mask)vec_load(words) >> (8 * LANE_SIZE - FRACTION_BITS);
    bits = (bits & (((int64_t)1 << FRACTION_BITS) - 1)) | last_bit;
    return __builtin_convertvector(bits, lane) * (1 / (scalar)whole);
}

TR_INLINE void shape_normal_pairs(char *words, lane shift, lane scale)
{
    lane low = load_fraction(words, 0);
    lane high = load_fraction(words + VEC_BYTES, 0);
    lane radius = scale * lane_sqrt(-2 * lane_log(1 - LANE_SHUFFLE(low, high, EVEN_PLACE)));
    __auto_type turn = LANE_SLEEF(sincospi, u35)(2 * LANE_SHUFFLE(low, high, ODD_PLACE));
    lane even = lane_fma(radius, (lane)turn.y, shift);
    lane odd = lane_fma(radius, (lane)turn.x, shift);
    vec_store(words, (vu8)LANE_SHUFFLE(even, odd, LOW_PAIRS), false);
    vec_store(words + VEC_BYTES, (vu8)LANE_SHUFFLE(even, odd, HIGH_PAIRS), false);
}

void SHAPE_DRAWS(const tr_random_params *random, char *words, int64_t count)
{
    lane shift = lane_constant(random->shift);
    lane scale = lane_constant(random->scale);
    lane top = lane_constant(random->top);
    const char *end = words + count * LANE_SIZE;
    if (random->distribution == TR_NORMAL_DRAW)
        for (; words < end; words += (ptrdiff_t)2 * VEC_BYTES)
            shape_normal_pairs(words, shift, scale);
    else if (random->distribution == TR_UNIFORM)
        for (; words < end; words += VEC_BYTES)
            vec_store(words, (vu8)lane_min(lane_fma(load_fraction(words, 0), scale, shift), top),
                      false);
    else
        for (; words < end; words += VEC_BYTES)
            vec_store(words, (vu8)(-scale * lane_log(load_fraction(words, 1))), false);
}
