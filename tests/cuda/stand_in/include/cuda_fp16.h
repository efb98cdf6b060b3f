// The conversions that the kernels use, by the engine's own.
#pragma once

#include "core/convert.h"

#define __ushort_as_half(bits) (bits)
#define __half_as_ushort(half) (half)
#define __float2half_rn tr_f32_to_f16

// As on a card, every NaN becomes the same positive one.
inline float __half2float(uint16_t half)
{
    const float value = tr_f16_to_f32(half);
    return value == value ? value : tr_f32_from_bits(INT32_MAX);
}
