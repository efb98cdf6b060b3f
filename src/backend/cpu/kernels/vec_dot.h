// What matrix products need beyond vec.h: quantised loads, and moves across a vector.
#pragma once

#include "backend/cpu/kernels/vec.h"

typedef VEC_OF(int16_t) vi16;

// Has a vector computed into a register here. Otherwise the compiler loads it again for each use,
// or reorders the sums that it is part of.
TR_INLINE vi32 vec_held(vi32 v)
{
#ifdef __x86_64__
    __asm__("" : "+x"(v));
#else
    __asm__("" : "+w"(v));
#endif
    return v;
}

enum { F32_LANES = VEC_BYTES / sizeof(float) };
// How far to prefetch along each of several streams. Further is slower.
enum { STREAM_LEAD_BYTES = 640 };

TR_INLINE vf32 vf32_load_i8(const char *from)
{
#ifdef __AVX2__
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)from)));
#else
    int32_t word;
    memcpy(&word, from, sizeof word);
    vu8 bytes = (vu8)(vi32){word};
    vu8 pairs = vec_zip(bytes, bytes, 1, false);
    return __builtin_convertvector((vi32)vec_zip(pairs, pairs, 2, false) >> 24, vf32);
#endif
}

// Signed nibbles, the low one of each byte first.
TR_INLINE vf32 vf32_load_i4(const char *from)
{
#ifdef __AVX2__
    vu32 at_top = (vu32)_mm256_broadcast_ss((const void *)from)
                  << (vu32){28, 24, 20, 16, 12, 8, 4, 0};
#else
    uint16_t word;
    memcpy(&word, from, sizeof word);
    const vu16 shifts = {0, 1 << 12, 0, 1 << 8, 0, 1 << 4, 0, 1};
    vu16 at_top = ((vu16){0} + word) * shifts;
#endif
    return __builtin_convertvector((vi32)at_top >> 28, vf32);
}

// Transposes the square of elements of `size` bytes in each 16-byte part of 16 / size vectors.
TR_INLINE void vec_transpose_parts(vu8 *v, int64_t size)
{
    const int64_t rows = 16 / size;
#pragma GCC unroll 4
    for (int64_t round = 1; round < rows; round *= 2) {
        vu8 zipped[16];
#pragma GCC unroll 16
        for (int64_t i = 0; i < rows; i++)
            zipped[i] = vec_zip(v[i / 2], v[i / 2 + rows / 2], size, i % 2);
#pragma GCC unroll 16
        for (int64_t i = 0; i < rows; i++)
            v[i] = zipped[i];
    }
}

// The vector at `from` with each element of `size` bytes twice.
TR_INLINE void vec_double(vu8 doubled[2], const char *from, int64_t size)
{
#ifdef __AVX2__
    const vu8 v = (vu8)_mm256_permute4x64_epi64((__m256i)vec_load(from), 0xd8);
#else
    const vu8 v = vec_load(from);
#endif
    doubled[0] = vec_zip(v, v, size, false);
    doubled[1] = vec_zip(v, v, size, true);
}

// Transposes F32_LANES vectors of f32.
TR_INLINE void vec_transpose_f32(vu8 v[F32_LANES])
{
    vec_transpose_parts(v, sizeof(float));
#ifdef __AVX2__
    vec_transpose_parts(v + 4, sizeof(float));
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        __m256i first = (__m256i)v[i];
        __m256i second = (__m256i)v[i + 4];
        v[i] = (vu8)_mm256_inserti128_si256(first, _mm256_castsi256_si128(second), 1);
        v[i + 4] = (vu8)_mm256_permute2x128_si256(first, second, 0x31);
    }
#endif
}

// *first throughout the first 16-byte part, and *last throughout the second if there is one.
TR_INLINE vf32 vf32_of_parts(const float *first, const float *last)
{
#ifdef __AVX2__
    return _mm256_blend_ps(_mm256_broadcast_ss(first), _mm256_broadcast_ss(last), 0xf0);
#else
    (void)last;
    return (vf32){*first, *first, *first, *first};
#endif
}

// The same for the first and the last of `count` f16 values.
TR_INLINE vf32 vf32_of_f16_parts(const char *from, int64_t count)
{
    uint16_t first;
    memcpy(&first, from, sizeof first);
#ifdef __AVX2__
    const __m128i spread = _mm_setr_epi32(0x01000100, 0x01000100, 0x03020302, 0x03020302);
    if (count == 2)
        return _mm256_cvtph_ps(_mm_shuffle_epi8(_mm_loadu_si32(from), spread));
#else
    (void)count;
#endif
    return vf32_from_f16((vhalf){0} + first);
}

TR_INLINE vi32 vi32_max(vi32 a, vi32 b)
{
#ifdef __AVX2__
    return (vi32)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
    return a ^ ((a ^ b) & (a < b));
#endif
}

TR_INLINE vi32 vi32_min(vi32 a, vi32 b)
{
    return a ^ b ^ vi32_max(a, b);
}

// The upper 16 bits of each product.
TR_INLINE vi16 vi16_high_product(vi16 a, vi16 b)
{
#ifdef __AVX2__
    return (vi16)_mm256_mulhi_epi16((__m256i)a, (__m256i)b);
#elif defined(__x86_64__)
    return (vi16)_mm_mulhi_epi16((__m128i)a, (__m128i)b);
#else
    int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    return (vi16)vuzp2q_s16((int16x8_t)low, (int16x8_t)vmull_high_s16((int16x8_t)a, (int16x8_t)b));
#endif
}

// The sum of each two neighbouring products.
TR_INLINE vi32 vi16_dot_pairs(vi16 a, vi16 b)
{
#ifdef __AVX2__
    return (vi32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(__x86_64__)
    return (vi32)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
    int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    return (vi32)vpaddq_s32(low, vmull_high_s16((int16x8_t)a, (int16x8_t)b));
#endif
}

typedef float four_f32 __attribute__((vector_size(16)));

// The sum of each of four vectors, all added in the same order.
TR_INLINE four_f32 vf32_four_sums(vf32 a, vf32 b, vf32 c, vf32 d)
{
    vf32 ab = (vf32)vec_zip((vu8)a, (vu8)b, 4, false) + (vf32)vec_zip((vu8)a, (vu8)b, 4, true);
    vf32 cd = (vf32)vec_zip((vu8)c, (vu8)d, 4, false) + (vf32)vec_zip((vu8)c, (vu8)d, 4, true);
    vf32 sums =
        (vf32)vec_zip((vu8)ab, (vu8)cd, 8, false) + (vf32)vec_zip((vu8)ab, (vu8)cd, 8, true);
#ifdef __AVX2__
    return _mm256_castps256_ps128(sums) + _mm256_extractf128_ps(sums, 1);
#else
    return sums;
#endif
}

// Whether a comparison held anywhere.
TR_INLINE bool vec_any(vi32 mask)
{
#ifdef __AVX2__
    return _mm256_movemask_ps((vf32)mask) != 0;
#else
    return (((vi64)mask)[0] | ((vi64)mask)[1]) != 0;
#endif
}

// Prefetches `bytes` from base + offset on.
TR_INLINE void vec_prefetch_run(const void *base, int64_t offset, int64_t bytes)
{
    for (int64_t line = 0; line < bytes; line += CACHE_LINE)
        vec_prefetch(base, offset + line);
}
