// Elements as unsigned keys that order as they do, counted from the smallest. For sort.c.
#pragma once

#include "core/dtype.h"

#include <string.h>

enum { KEY_BITS = 32 };

typedef struct {
    tr_dtype dtype;
    bool is_descending;
} ordering;

TR_INLINE uint64_t read_bits(const char *from, int64_t size)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } value;
    memcpy(&value, from, (size_t)size);
    return size == 1 ? value.u8 : size == 2 ? value.u16 : size == 4 ? value.u32 : value.u64;
}

static inline uint64_t infinity_bits(tr_dtype dtype)
{
    if (tr_dtype_in(dtype, TR_HALVES))
        return dtype == TR_F16 ? 0x7c00 : 0x7f80;
    return dtype == TR_F32 ? 0x7f800000 : 0x7ff0000000000000;
}

// Floats count outwards from the middle, so that the two zeros meet, and every NaN is the top. A
// macro, because the compiler makes vectors of it only if narrow elements stay in 32 bits.
#define FLOAT_KEY(bits, sign, infinity)                                  \
    (((bits) & ((sign)-1)) > (infinity) ? (sign) | ((sign)-1)            \
     : (bits) & (sign)                  ? (sign) - ((bits) & ((sign)-1)) \
                                        : (sign) + (bits))

// The bits to flip in an integer, or in a float's key.
static uint64_t flip_of(ordering order)
{
    uint64_t sign = (uint64_t)1 << (8 * tr_dtype_size(order.dtype) - 1);
    return (tr_dtype_in(order.dtype, TR_SIGNED) ? sign : 0) ^
           (order.is_descending ? sign | (sign - 1) : 0);
}

TR_INLINE int32_t count_above(const char *elements, int64_t count, int64_t size, uint64_t infinity)
{
    const uint64_t magnitude = ((uint64_t)1 << (8 * size - 1)) - 1;
    int32_t found = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = read_bits(elements + i * size, size) & magnitude;
        found += size == 8 ? bits > infinity : (int32_t)bits > (int32_t)infinity;
    }
    return found;
}

static int64_t count_nans(tr_dtype dtype, const char *elements, int64_t count)
{
    if (tr_dtype_in(dtype, TR_HALVES))
        return count_above(elements, count, 2, infinity_bits(dtype));
    if (dtype == TR_F32)
        return count_above(elements, count, 4, infinity_bits(dtype));
    return dtype == TR_F64 ? count_above(elements, count, 8, infinity_bits(dtype)) : 0;
}

// The keys of a block, in two parts.
typedef struct {
    uint32_t *leading, *rest;
    int leading_bits, rest_bits;
} keys;

static int bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

TR_INLINE void make_narrow_keys(ordering order, keys *k, const char *restrict from, int64_t count,
                                int64_t size, bool is_float)
{
    uint32_t *restrict leading = k->leading;
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
    const uint32_t sign = 1U << (8 * size - 1);
    const uint32_t infinity = (uint32_t)infinity_bits(order.dtype);
    const uint32_t flip = (uint32_t)flip_of(order);
    const uint32_t largest = size == 1 && order.dtype == TR_BOOL ? 1 : UINT32_MAX;
    for (int64_t i = 0; i < count; i++) {
        uint32_t bits = (uint32_t)read_bits(from + i * size, size);
        leading[i] = (is_float         ? FLOAT_KEY(bits, sign, infinity)
                      : bits < largest ? bits
                                       : largest) ^
                     flip;
        least = leading[i] < least ? leading[i] : least;
        most = leading[i] > most ? leading[i] : most;
    }
    for (int64_t i = 0; i < count; i++)
        leading[i] -= least;
    k->leading_bits = bit_length(most - least);
    k->rest_bits = 0;
}

static void make_wide_keys(ordering order, keys *k, const char *restrict from, int64_t count,
                           uint64_t *restrict elements)
{
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    const uint64_t sign = (uint64_t)1 << 63;
    const uint64_t flip = flip_of(order);
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = read_bits(from + i * 8, 8);
        elements[i] =
            (order.dtype == TR_F64 ? FLOAT_KEY(bits, sign, infinity_bits(TR_F64)) : bits) ^ flip;
        least = elements[i] < least ? elements[i] : least;
        most = elements[i] > most ? elements[i] : most;
    }
    int rest_bits = bit_length((most - least) >> KEY_BITS);
    for (int64_t i = 0; i < count; i++)
        k->leading[i] = (uint32_t)((elements[i] - least) >> rest_bits);
    for (int64_t i = 0; rest_bits && i < count; i++)
        k->rest[i] = (uint32_t)((elements[i] - least) & (((uint64_t)1 << rest_bits) - 1));
    k->leading_bits = bit_length((most - least) >> rest_bits);
    k->rest_bits = rest_bits;
}

// From dense elements, with `spare` room for eight bytes each.
static void make_keys(ordering order, keys *k, const char *elements, int64_t count, void *spare)
{
    int64_t size = tr_dtype_size(order.dtype);
    if (tr_dtype_in(order.dtype, TR_HALVES))
        make_narrow_keys(order, k, elements, count, 2, true);
    else if (order.dtype == TR_F32)
        make_narrow_keys(order, k, elements, count, 4, true);
    else if (size == 1)
        make_narrow_keys(order, k, elements, count, 1, false);
    else if (size == 2)
        make_narrow_keys(order, k, elements, count, 2, false);
    else if (size == 4)
        make_narrow_keys(order, k, elements, count, 4, false);
    else
        make_wide_keys(order, k, elements, count, spare);
}
