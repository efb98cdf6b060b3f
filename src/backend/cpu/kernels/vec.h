// Vectors of the instruction set being compiled. Intrinsics live here and nowhere else; the rest is
// the compiler's vector extension. Loads and stores need no alignment unless they say so.
#pragma once

#include "core/convert.h"

#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

#ifdef __AVX2__
#define VEC_BYTES 32
#else
#define VEC_BYTES 16
#endif

// False for baseline x86-64, which must be right but is not worth code for its speed.
#if defined(__AVX2__) || defined(__aarch64__)
#define VEC_IS_CURRENT true
#else
#define VEC_IS_CURRENT false
#endif

#define VEC_OF(type) type __attribute__((vector_size(VEC_BYTES)))
#define HALF_VEC_OF(type) type __attribute__((vector_size(VEC_BYTES / 2)))
typedef VEC_OF(uint8_t) vu8;
typedef VEC_OF(uint16_t) vu16;
typedef VEC_OF(uint32_t) vu32;
typedef VEC_OF(int32_t) vi32;
typedef VEC_OF(int64_t) vi64;
typedef VEC_OF(float) vf32;
typedef VEC_OF(double) vf64;
// Half a vector: the 16-bit floats of a vf32, or the floats of a vf64.
typedef HALF_VEC_OF(uint16_t) vhalf;
typedef HALF_VEC_OF(float) vhalf_f32;

enum { CACHE_LINE = 64, PREFETCH_DISTANCE = 1024 };

TR_INLINE vu8 vec_load(const void *from)
{
    vu8 v;
    memcpy(&v, from, sizeof v);
    return v;
}

TR_INLINE vhalf vec_load_half(const void *from)
{
    vhalf v;
    memcpy(&v, from, sizeof v);
    return v;
}

// An element of 1, 2, 4, 8 or 16 bytes in every place.
TR_INLINE vu8 vec_repeat(const char *element, int64_t size)
{
#define REPEAT(type) (memcpy(&value, element, sizeof(type)), (vu8)((VEC_OF(type)){0} + (type)value))
    uint64_t value = 0;
    if (size < 16)
        return size == 4   ? REPEAT(uint32_t)
               : size == 2 ? REPEAT(uint16_t)
               : size == 8 ? REPEAT(uint64_t)
                           : REPEAT(uint8_t);
#undef REPEAT
    vu8 v;
    for (int part = 0; part < VEC_BYTES; part += 16)
        memcpy((char *)&v + part, element, 16);
    return v;
}

// A streaming store bypasses the cache. It needs an address aligned to its size, and vec_fence
// before another thread reads it.
TR_INLINE void vec_store(void *to, vu8 v, bool streams)
{
#ifdef __AVX2__
    if (streams)
        _mm256_stream_si256(to, (__m256i)v);
#elif defined(__x86_64__)
    if (streams)
        _mm_stream_si128(to, (__m128i)v);
#else
    streams = false; // Arm cores notice a stream of whole lines by themselves
#endif
    if (!streams)
        memcpy(to, &v, sizeof v);
}

TR_INLINE void vec_store_half(void *to, vhalf v, bool streams)
{
#ifdef __AVX2__
    if (streams)
        _mm_stream_si128(to, (__m128i)v);
#else
    streams = false;
#endif
    if (!streams)
        memcpy(to, &v, sizeof v);
}

TR_INLINE void vec_fence(bool streamed)
{
#ifdef __x86_64__
    if (streamed)
        _mm_sfence();
#else
    (void)streamed;
#endif
}

// Any address is safe to prefetch, so this takes an offset that may leave the object.
TR_INLINE void vec_prefetch(const void *base, int64_t offset)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)offset));
}

// a * b + c, fused where the processor can.
TR_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c)
{
#ifdef __AVX2__
    return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
    return (vf32)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
#else
    return a * b + c;
#endif
}

TR_INLINE vf64 vf64_fma(vf64 a, vf64 b, vf64 c)
{
#ifdef __AVX2__
    return _mm256_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
    return (vf64)vfmaq_f64((float64x2_t)c, (float64x2_t)a, (float64x2_t)b);
#else
    return a * b + c;
#endif
}

TR_INLINE float f32_from_f16(uint16_t half)
{
#ifdef __AVX2__
    return _cvtsh_ss(half);
#else
    return tr_f16_to_f32(half);
#endif
}

TR_INLINE uint16_t f32_to_f16(float value)
{
#ifdef __AVX2__
    return (uint16_t)_mm_cvtsi128_si32(_mm_cvtps_ph(_mm_set1_ps(value), _MM_FROUND_TO_NEAREST_INT));
#else
    return tr_f32_to_f16(value);
#endif
}

TR_INLINE vf32 vf32_from_f16(vhalf v)
{
#ifdef __AVX2__
    return _mm256_cvtph_ps((__m128i)v);
#elif defined(__aarch64__)
    return (vf32)vcvt_f32_f16((float16x4_t)v);
#else
    vu32 bits = __builtin_convertvector(v, vu32);
    vi32 magnitude = (vi32)(bits & 0x7fff);
    vi32 normal = (magnitude << 13) + 0x38000000 + ((magnitude >= 0x7c00) & 0x38000000);
    vi32 subnormal = (vi32)(__builtin_convertvector(magnitude, vf32) * 0x1p-24F);
    vi32 is_subnormal = magnitude < 0x400;
    return (vf32)((vu32)((subnormal & is_subnormal) | (normal & ~is_subnormal)) | (bits & 0x8000)
                                                                                      << 16);
#endif
}

TR_INLINE vhalf vf32_to_f16(vf32 v)
{
#ifdef __AVX2__
    __m128i halves = _mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT);
    __asm__("" : "+x"(halves)); // converting straight to memory is half as fast on AMD
    return (vhalf)halves;
#elif defined(__aarch64__)
    return (vhalf)vcvt_f16_f32((float32x4_t)v);
#else
    return (vhalf){f32_to_f16(v[0]), f32_to_f16(v[1]), f32_to_f16(v[2]), f32_to_f16(v[3])};
#endif
}

TR_INLINE vf32 vf32_from_bf16(vhalf v)
{
#ifdef __AVX2__
    const __m256i spread = _mm256_setr_epi16(-1, 0x0100, -1, 0x0302, -1, 0x0504, -1, 0x0706, -1,
                                             0x0908, -1, 0x0b0a, -1, 0x0d0c, -1, 0x0f0e);
    return (vf32)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256((__m128i)v), spread);
#else
    return (vf32)(__builtin_convertvector(v, vu32) << 16);
#endif
}

// tr_f32_to_bf16, in the upper half of each element.
TR_INLINE vu32 vf32_round_bf16(vf32 v)
{
    vu32 bits = (vu32)v;
    vu32 rounded = bits + 0x7fff + ((bits >> 16) & 1);
#ifdef __AVX2__
    return (vu32)_mm256_blendv_ps((vf32)rounded, (vf32)(bits | 0x400000),
                                  _mm256_cmp_ps(v, v, _CMP_UNORD_Q));
#else
    vu32 is_nan = (vu32)(v != v);
    return (rounded & ~is_nan) | ((bits | 0x400000) & is_nan);
#endif
}

TR_INLINE vhalf vf32_to_bf16(vf32 v)
{
#ifdef __AVX2__
    __m256i low = (__m256i)(vf32_round_bf16(v) >> 16);
    return (vhalf)_mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
#else
    return __builtin_convertvector(vf32_round_bf16(v) >> 16, vhalf);
#endif
}

TR_INLINE void vf32_split_parts(vf32 v, vhalf_f32 *low, vhalf_f32 *high)
{
#ifdef __AVX2__
    *low = _mm256_castps256_ps128(v);
    *high = _mm256_extractf128_ps(v, 1);
#else
    *low = (vhalf_f32){v[0], v[1]};
    *high = (vhalf_f32){v[2], v[3]};
#endif
}

TR_INLINE vf32 vf32_join_parts(vhalf_f32 low, vhalf_f32 high)
{
#ifdef __AVX2__
    return _mm256_set_m128(high, low);
#else
    return (vf32){low[0], low[1], high[0], high[1]};
#endif
}

// Two vectors as one of 16-bit floats, in order.
TR_INLINE vu8 vf32_pair_to_f16(const vf32 x[2])
{
    return (vu8)vf32_join_parts((vhalf_f32)vf32_to_f16(x[0]), (vhalf_f32)vf32_to_f16(x[1]));
}

TR_INLINE vu8 vf32_pair_to_bf16(const vf32 x[2])
{
#ifdef __AVX2__
    vu32 rounded[2];
    for (int v = 0; v < 2; v++)
        rounded[v] = (vu32)x[v] + 0x7fff + (((vu32)x[v] >> 16) & 1);
    if (__builtin_expect(_mm256_movemask_ps(_mm256_cmp_ps(x[0], x[1], _CMP_UNORD_Q)), false))
        for (int v = 0; v < 2; v++)
            rounded[v] = vf32_round_bf16(x[v]);
    __m256i mixed = _mm256_packus_epi32((__m256i)(rounded[0] >> 16), (__m256i)(rounded[1] >> 16));
    return (vu8)_mm256_permute4x64_epi64(mixed, 0xd8);
#else
    return (vu8)vf32_join_parts((vhalf_f32)vf32_to_bf16(x[0]), (vhalf_f32)vf32_to_bf16(x[1]));
#endif
}

TR_INLINE vf64 vf64_from_f32(vhalf_f32 v)
{
#ifdef __AVX2__
    return _mm256_cvtps_pd(v);
#else
    return __builtin_convertvector(v, vf64);
#endif
}

TR_INLINE vhalf_f32 vf64_to_f32(vf64 v)
{
    return __builtin_convertvector(v, vhalf_f32);
}

// A comparison's result as one bit for each byte.
TR_INLINE uint32_t vec_bits_of_bytes(vu8 mask)
{
#ifdef __AVX2__
    return (uint32_t)_mm256_movemask_epi8((__m256i)mask);
#elif defined(__x86_64__)
    return (uint32_t)_mm_movemask_epi8((__m128i)mask);
#else
    uint8x16_t bits = (uint8x16_t)((vi64)mask & (int64_t)0x8040201008040201);
    return vaddv_u8(vget_low_u8(bits)) | (uint32_t)vaddv_u8(vget_high_u8(bits)) << 8;
#endif
}

// A vector whose 16-byte parts come from addresses `apart` bytes apart.
TR_INLINE vu8 vec_load_parts(const char *from, int64_t apart)
{
#ifdef __AVX2__
    return (vu8)_mm256_loadu2_m128i((const void *)(from + apart), (const void *)from);
#else
    (void)apart;
    return vec_load(from);
#endif
}

// Within each 16-byte part, interleaves the low or the high halves of a and b, as elements of
// `size` bytes.
TR_INLINE vu8 vec_zip(vu8 a, vu8 b, int64_t size, bool high)
{
#ifdef __AVX2__
#define ZIP(bits)                                                  \
    (vu8)(high ? _mm256_unpackhi_epi##bits((__m256i)a, (__m256i)b) \
               : _mm256_unpacklo_epi##bits((__m256i)a, (__m256i)b))
#elif defined(__x86_64__)
#define ZIP(bits)                                               \
    (vu8)(high ? _mm_unpackhi_epi##bits((__m128i)a, (__m128i)b) \
               : _mm_unpacklo_epi##bits((__m128i)a, (__m128i)b))
#else
#define AS(bits, v) (__typeof__(vdupq_n_u##bits(0)))(v)
#define ZIP(bits)                                         \
    (vu8)(high ? vzip2q_u##bits(AS(bits, a), AS(bits, b)) \
               : vzip1q_u##bits(AS(bits, a), AS(bits, b)))
#endif
    return size == 1 ? ZIP(8) : size == 2 ? ZIP(16) : size == 4 ? ZIP(32) : ZIP(64);
#undef ZIP
}

// Within each 16-byte part, moves the bytes up by 1, 2, 4 or 8 places, and fills with zeros.
TR_INLINE vu8 vec_shift_parts(vu8 v, int bytes)
{
#ifdef __AVX2__
#define SHIFT(by) (vu8) _mm256_slli_si256((__m256i)v, by)
#elif defined(__x86_64__)
#define SHIFT(by) (vu8) _mm_slli_si128((__m128i)v, by)
#else
#define SHIFT(by) (vu8) vextq_u8(vdupq_n_u8(0), (uint8x16_t)v, 16 - (by))
#endif
    return bytes == 1 ? SHIFT(1) : bytes == 2 ? SHIFT(2) : bytes == 4 ? SHIFT(4) : SHIFT(8);
#undef SHIFT
}

// Moves each 16-byte part up one place. The lowest becomes zero or, if it rotates, the highest.
TR_INLINE vu8 vec_raise_parts(vu8 v, bool rotates)
{
#ifdef __AVX2__
    // The empty statement keeps the compiler from choosing a permute that is slower on AMD.
    __m256i low = rotates ? (__m256i)v : _mm256_setzero_si256();
    __asm__("" : "+x"(low));
    return (vu8)_mm256_permute2x128_si256(low, (__m256i)v, 0x21);
#else
    return rotates ? v : (vu8){0};
#endif
}

// A whole vector of bf16 as two of f32: its even elements and its odd ones. That takes no shuffle.
TR_INLINE void vf32_split_bf16(vu8 v, vf32 x[2])
{
    x[0] = (vf32)((vu32)v << 16);
    x[1] = (vf32)((vu32)v & 0xffff0000);
}

// The reverse, rounding to nearest. A NaN must be quiet, as any from arithmetic is, or a bf16
// value.
TR_INLINE vu8 vf32_join_bf16(const vf32 x[2])
{
#ifdef __AVX2__
    __m256i high = _mm256_blend_epi16((__m256i)((vu32)x[0] >> 16), (__m256i)x[1], 0xaa);
    __m256i low = _mm256_blend_epi16((__m256i)x[0], (__m256i)((vu32)x[1] << 16), 0xaa);
    // The average's top bit is the carry out of low + 0x7fff + (high & 1).
    vu16 average = (vu16)_mm256_avg_epu16(low, (__m256i)(((vu16)high & 1) | 0x7ffe));
    // Saturating keeps a NaN whose bits are all ones from wrapping to zero.
    __m256i rounded = _mm256_adds_epu16(high, (__m256i)(average >> 15));
    return (vu8)_mm256_min_epu16(rounded, (__m256i)((vu16)high | 0x7fff));
#else
    return (vu8)(vf32_round_bf16(x[0]) >> 16 | (vf32_round_bf16(x[1]) & 0xffff0000));
#endif
}
