// Conversions of one value between element types, for every back end.
//
// To a float: round to nearest, ties to even, once. To an integer from a float: truncate and
// saturate, with NaN giving 0; the 8- and 16-bit types go through i32 and then wrap. Between
// integers: wrap. To bool: whether the value is non-zero. From complex: the real part.
#pragma once

#include "core/base.h"

#include <math.h>
#include <string.h>

TR_INLINE uint32_t tr_f32_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TR_INLINE float tr_f32_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

TR_INLINE float tr_bf16_to_f32(uint16_t half)
{
    return tr_f32_from_bits((uint32_t)half << 16);
}

TR_INLINE uint16_t tr_f32_to_bf16(float value)
{
    uint32_t bits = tr_f32_bits(value);
    uint32_t rounded = bits + 0x7fff + ((bits >> 16) & 1);
    return (uint16_t)((value == value ? rounded : bits | 0x400000) >> 16);
}

TR_INLINE float tr_f16_to_f32(uint16_t half)
{
    uint32_t magnitude = half & 0x7fffU;
    uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 0x70000000U : 0x38000000U);
    uint32_t subnormal = tr_f32_bits((float)(int32_t)magnitude * 0x1p-24F);
    return tr_f32_from_bits((half & 0x8000U) << 16 | (magnitude < 0x400 ? subnormal : normal));
}

TR_INLINE uint16_t tr_f32_to_f16(float value)
{
    uint32_t sign = (tr_f32_bits(value) >> 16) & 0x8000;
    uint32_t magnitude = tr_f32_bits(value) & 0x7fffffff;
    // The unit of 0.5f is 2^-24, that of a subnormal f16, so this addition does the rounding.
    uint32_t subnormal = tr_f32_bits(fabsf(value) + 0.5F) - tr_f32_bits(0.5F);
    uint32_t normal = (magnitude - 0x38000000 + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    uint32_t finite = magnitude < 0x38800000 ? subnormal : normal;
    uint32_t special = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
    return (uint16_t)(sign | (magnitude >= 0x47800000 ? special : finite));
}

// Rounding to odd keeps a trace of the lost bits, so that rounding the result again, to a
// narrower type, gives what one rounding would.
TR_INLINE float tr_f64_to_odd_f32(double value)
{
    float nearest = (float)value;
    uint32_t is_above = fabs((double)nearest) > fabs(value);
    uint32_t is_below = fabs((double)nearest) < fabs(value);
    return tr_f32_from_bits((tr_f32_bits(nearest) - is_above) | is_above | is_below);
}

TR_INLINE double tr_u64_to_odd_f64(uint64_t value)
{
    const uint64_t lost = 0x7ff;
    return (double)(value >> 53 && value & lost ? (value & ~lost) | (lost + 1) : value);
}

TR_INLINE double tr_i64_to_odd_f64(int64_t value)
{
    return value < 0 ? -tr_u64_to_odd_f64(-(uint64_t)value) : tr_u64_to_odd_f64((uint64_t)value);
}

TR_INLINE int32_t tr_f32_to_i32(float value)
{
    int32_t truncated = (int32_t)(fabsf(value) < 0x1p31F ? value : 0);
    return value >= 0x1p31F ? INT32_MAX : value <= -0x1p31F ? INT32_MIN : truncated;
}

TR_INLINE int32_t tr_f64_to_i32(double value)
{
    double capped = value > INT32_MAX ? INT32_MAX : value == value ? value : 0;
    return (int32_t)(capped < INT32_MIN ? INT32_MIN : capped);
}

TR_INLINE int64_t tr_f64_to_i64(double value)
{
    if (fabs(value) < 0x1p63)
        return (int64_t)value;
    return value > 0 ? INT64_MAX : value < 0 ? INT64_MIN : 0;
}

TR_INLINE uint32_t tr_f64_to_u32(double value)
{
    return value >= UINT32_MAX ? UINT32_MAX : value > 0 ? (uint32_t)value : 0;
}

TR_INLINE uint64_t tr_f64_to_u64(double value)
{
    return value >= 0x1p64 ? UINT64_MAX : value > 0 ? (uint64_t)value : 0;
}
