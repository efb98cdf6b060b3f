// The lane type of one translation unit: a vector of one compute type, with what math/formulas.h
// needs and with loads and stores that convert in registers. Define first:
//
//   LANE_DTYPE   such as TR_F32        LANE_SCALAR       its C type; for complex, that of a part
//   LANE_SIZE    sizeof(LANE_SCALAR)   TR_LANE_<class>   INTEGER, FLOAT or COMPLEX
#pragma once

#include "backend/cpu/kernels/vec.h"
#include "core/dtype.h"
#include "math/complex.h"

typedef LANE_SCALAR scalar;
typedef VEC_OF(scalar) lane;
// What a comparison gives: all ones where it holds.
#if LANE_SIZE == 1
typedef VEC_OF(int8_t) lane_mask;
#elif LANE_SIZE == 2
typedef VEC_OF(int16_t) lane_mask;
#elif LANE_SIZE == 4
typedef vi32 lane_mask;
#else
typedef vi64 lane_mask;
#endif

#define SCALARS (VEC_BYTES / LANE_SIZE)
#ifdef TR_LANE_COMPLEX
#define LANES ((int64_t)SCALARS / 2)
#else
#define LANES ((int64_t)SCALARS)
#endif

// LANE_SHUFFLE(a, b, F) has scalar F(i) of a and b, laid end to end, in place i.
#define EACH_2(F, i) F(i), F((i) + 1)
#define EACH_4(F, i) EACH_2(F, i), EACH_2(F, (i) + 2)
#define EACH_8(F, i) EACH_4(F, i), EACH_4(F, (i) + 4)
#define EACH_16(F, i) EACH_8(F, i), EACH_8(F, (i) + 8)
#if SCALARS == 2
#define EACH_SCALAR(F) EACH_2(F, 0)
#elif SCALARS == 4
#define EACH_SCALAR(F) EACH_4(F, 0)
#elif SCALARS == 8
#define EACH_SCALAR(F) EACH_8(F, 0)
#elif SCALARS == 16
#define EACH_SCALAR(F) EACH_16(F, 0)
#else
#define EACH_SCALAR(F) EACH_16(F, 0), EACH_16(F, 16)
#endif
#ifdef __clang__
#define LANE_SHUFFLE(a, b, F) __builtin_shufflevector(a, b, EACH_SCALAR(F))
#else
#define LANE_SHUFFLE(a, b, F) __builtin_shuffle(a, b, (lane_mask){EACH_SCALAR(F)})
#endif

#define PAIR_SWAPPED(i) ((i) ^ 1)
#define PAIR_FIRST(i) ((i) & ~1)
#define PAIR_SECOND(i) ((i) | 1)
#define ALTERNATING(i) ((i) + (i) % 2 * SCALARS)

TR_INLINE lane lane_of(scalar value)
{
#ifdef TR_LANE_COMPLEX
#define SPLAT(i) ((i) % 2 ? 0 : value)
#else
#define SPLAT(i) value
#endif
    return (lane){EACH_SCALAR(SPLAT)};
}

#define lane_constant(value) lane_of((scalar)(value))

TR_INLINE bool lane_any(lane_mask mask)
{
    return vec_bits_of_bytes((vu8)mask) != 0;
}

TR_INLINE lane lane_select(lane_mask mask, lane if_true, lane if_false)
{
    return (lane)(((lane_mask)if_true & mask) | ((lane_mask)if_false & ~mask));
}

// Each pair a, b becomes -b, a: a quarter turn, or a product with i.
TR_INLINE lane lane_turn_pairs(lane x)
{
    lane swapped = LANE_SHUFFLE(x, x, PAIR_SWAPPED);
    return LANE_SHUFFLE(-swapped, swapped, ALTERNATING);
}

#ifdef TR_LANE_COMPLEX
TR_INLINE lane_mask lane_equal(lane a, lane b)
{
    lane_mask parts = a == b;
    return parts & LANE_SHUFFLE(parts, parts, PAIR_SWAPPED);
}

TR_INLINE lane lane_mul(lane a, lane b)
{
    return a * LANE_SHUFFLE(b, b, PAIR_FIRST) +
           lane_turn_pairs(a) * LANE_SHUFFLE(b, b, PAIR_SECOND);
}

TR_INLINE lane lane_div(lane a, lane b)
{
    for (int i = 0; i < SCALARS; i += 2) {
        tr_pair quotient = tr_complex_div((tr_pair){a[i], a[i + 1]}, (tr_pair){b[i], b[i + 1]});
        a[i] = (scalar)quotient.re;
        a[i + 1] = (scalar)quotient.im;
    }
    return a;
}
#else
#define lane_equal(a, b) ((a) == (b))
#define lane_mul(a, b) ((a) * (b))
#define lane_div(a, b) ((a) / (b))
#endif

#define lane_is_zero(x) lane_equal(x, lane_of(0))

TR_INLINE lane lane_fma(lane a, lane b, lane c)
{
    if (LANE_DTYPE == TR_F32)
        return (lane)vf32_fma((vf32)a, (vf32)b, (vf32)c);
    if (LANE_DTYPE == TR_F64)
        return (lane)vf64_fma((vf64)a, (vf64)b, (vf64)c);
    return lane_mul(a, b) + c;
}

// The functions below take the dtype in memory: the lane's own, or a float of half its width.
TR_INLINE bool lane_widens(tr_dtype stored)
{
    return (LANE_DTYPE == TR_F32 || LANE_DTYPE == TR_F64) && stored != LANE_DTYPE;
}

TR_INLINE int64_t stored_size(tr_dtype stored)
{
    return VEC_BYTES / LANES / (lane_widens(stored) ? 2 : 1);
}

// Baseline x86-64 converts f16 in software, which is too long to copy into every loop.
#if defined(__x86_64__) && !defined(__F16C__)
#define F16_CONVERSION static __attribute__((noinline, const, unused))
#else
#define F16_CONVERSION TR_INLINE
#endif

F16_CONVERSION vf32 widen_f16(vhalf half)
{
    return vf32_from_f16(half);
}

F16_CONVERSION vhalf narrow_to_f16(vf32 x)
{
    return vf32_to_f16(x);
}

TR_INLINE lane lane_load(tr_dtype stored, const char *from)
{
    if (!lane_widens(stored))
        return (lane)vec_load(from);
    vhalf half = vec_load_half(from);
    if (LANE_DTYPE == TR_F64)
        return (lane)vf64_from_f32((vhalf_f32)half);
    return (lane)(stored == TR_F16 ? widen_f16(half) : vf32_from_bf16(half));
}

TR_INLINE void lane_store(tr_dtype stored, char *to, lane x, bool streams)
{
    if (!lane_widens(stored))
        vec_store(to, (vu8)x, streams);
    else if (LANE_DTYPE == TR_F64)
        vec_store_half(to, (vhalf)vf64_to_f32((vf64)x), streams);
    else
        vec_store_half(to, stored == TR_F16 ? narrow_to_f16((vf32)x) : vf32_to_bf16((vf32)x),
                       streams);
}

// Whether lane_store may stream to this address.
TR_INLINE bool lane_is_aligned(tr_dtype stored, const char *address)
{
    return (uintptr_t)address % (uintptr_t)(LANES * stored_size(stored)) == 0;
}

TR_INLINE scalar scalar_load(tr_dtype stored, const char *from)
{
    union {
        scalar own;
        float single;
        uint16_t half;
    } value;
    memcpy(&value, from, lane_widens(stored) ? sizeof(scalar) / 2 : sizeof(scalar));
    if (!lane_widens(stored))
        return value.own;
    if (LANE_DTYPE == TR_F64)
        return (scalar)value.single;
    return (scalar)(stored == TR_F16 ? f32_from_f16(value.half) : tr_bf16_to_f32(value.half));
}

TR_INLINE void scalar_store(tr_dtype stored, char *to, scalar x)
{
    float single = (float)x;
    uint16_t half = stored == TR_F16 ? f32_to_f16(single) : tr_f32_to_bf16(single);
    if (!lane_widens(stored))
        memcpy(to, &x, sizeof x);
    else if (LANE_DTYPE == TR_F64)
        memcpy(to, &single, sizeof single);
    else
        memcpy(to, &half, sizeof half);
}

// The element at `from` in every place.
TR_INLINE lane lane_repeat(tr_dtype stored, const char *from)
{
    lane x = lane_of(scalar_load(stored, from));
#ifdef TR_LANE_COMPLEX
    for (int i = 0; i < SCALARS; i += 2) {
        x[i + 1] = scalar_load(stored, from + sizeof(scalar));
    }
#endif
    return x;
}

#include "backend/cpu/kernels/lane_math.h"
