// Vectors of an image's elements, which may lie anywhere. Beside f32 lanes they may be 16-bit
// floats or u8. Define first what lane.h needs.
#pragma once

#include "backend/cpu/kernels/lane.h"
#include "backend/cpu/kernels/unaligned.h"
#include "backend/cpu/kernels/vec_pick.h"

// Whether these lanes are worth code for their speed.
#define IS_TUNED (VEC_IS_CURRENT && LANE_DTYPE == TR_F32)

enum { PART_BYTES = 16, PARTS = VEC_BYTES / PART_BYTES, PART_LANES = SCALARS / PARTS };

// Runs `call(dtype, ...)` with the dtype as a constant, if it is a float beside f32 lanes.
#define WITH_FLOAT(dtype, call, ...)    \
    do {                                \
        if (LANE_DTYPE != TR_F32)       \
            call(dtype, __VA_ARGS__);   \
        else if ((dtype) == TR_F32)     \
            call(TR_F32, __VA_ARGS__);  \
        else if ((dtype) == TR_F16)     \
            call(TR_F16, __VA_ARGS__);  \
        else                            \
            call(TR_BF16, __VA_ARGS__); \
    } while (0)

TR_INLINE lane lane_keep(lane_mask mask, lane x)
{
    return (lane)((lane_mask)x & mask);
}

TR_INLINE lane load_samples(tr_dtype dtype, const char *from)
{
    return dtype == TR_U8 ? (lane)vf32_load_u8(from) : lane_load(dtype, from);
}

// For u8 the values must be whole numbers in range.
TR_INLINE void store_samples(tr_dtype dtype, char *to, lane x)
{
    if (LANE_DTYPE != TR_F32 || dtype == TR_F32) {
        lane_store(LANE_DTYPE, to, x, false);
    } else if (dtype == TR_U8) {
        vf32_store_u8(to, (vf32)x);
    } else if (dtype == TR_F16) {
        lane_store(TR_F16, to, x, false);
    } else {
        lane_store(TR_BF16, to, x, false);
    }
}

// Of any float dtype, whatever the lanes'.
TR_INLINE scalar load_sample(tr_dtype dtype, const char *from)
{
    if (dtype == TR_F64)
        return (scalar)READ(double, from);
    if (dtype == TR_F32)
        return READ(float, from);
    return dtype == TR_F16 ? f32_from_f16(READ(uint16_t, from))
                           : tr_bf16_to_f32(READ(uint16_t, from));
}

// The offsets count elements.
TR_INLINE lane gather_samples(tr_dtype dtype, const char *base, const int64_t offset[SCALARS])
{
#define BYTE_AT(i) ((uint8_t)base[offset[i]])
#define HALF_AT(i) READ(uint16_t, base + offset[i] * 2)
#define SAMPLE_AT(i) load_sample(dtype, base + offset[i] * tr_dtype_size(dtype))
    if (LANE_DTYPE == TR_F32 && tr_dtype_in(dtype, TR_HALVES))
        return lane_load(dtype, (const char *)&(vhalf){EACH_SCALAR(HALF_AT)});
    if (dtype == TR_U8)
        return __builtin_convertvector((lane_mask){EACH_SCALAR(BYTE_AT)}, lane);
    return (lane){EACH_SCALAR(SAMPLE_AT)};
}
