// Between bool bytes and vectors of wider elements. As in vec.h, intrinsics stop here.
#pragma once

#include "backend/cpu/kernels/vec.h"

// Halves the size of the elements of a and b with saturation, which keeps zeros apart from positive
// numbers and leaves a last bit set. On AVX2 only elements of 8 bytes come out in order.
TR_INLINE vu8 vec_halve_flags(vu8 a, vu8 b, int size)
{
#ifdef __AVX2__
    __m256i mixed = size == 2 ? _mm256_packs_epi16((__m256i)a, (__m256i)b)
                              : _mm256_packs_epi32((__m256i)a, (__m256i)b);
    return (vu8)(size == 8 ? _mm256_permute4x64_epi64(mixed, 0xd8) : mixed);
#elif defined(__x86_64__)
    return (vu8)(size == 2 ? _mm_packs_epi16((__m128i)a, (__m128i)b)
                           : _mm_packs_epi32((__m128i)a, (__m128i)b));
#else
    return size == 2 ? (vu8)vqmovn_high_s16(vqmovn_s16((int16x8_t)a), (int16x8_t)b)
                     : (vu8)vqmovn_high_s32(vqmovn_s32((int32x4_t)a), (int32x4_t)b);
#endif
}

// One vector of bools from `size` vectors of elements of that many bytes, each 0 or 1 as an integer
// or a float. It overwrites them.
TR_INLINE vu8 vec_pack_bools(vu8 *v, int size)
{
#pragma GCC unroll 3
    for (int count = size; count > 1; count /= 2)
#pragma GCC unroll 4
        for (int64_t k = 0; k < count / 2; k++)
            v[k] = vec_halve_flags(v[2 * k], v[2 * k + 1], count);
#ifdef __AVX2__
    if (size == 2)
        v[0] = (vu8)_mm256_permute4x64_epi64((__m256i)v[0], 0xd8);
    if (size > 2)
        v[0] = (vu8)_mm256_permutevar8x32_epi32((__m256i)v[0],
                                                _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
#endif
    return v[0] & 1;
}

// A vector's worth of bools as elements of `size` bytes, each zero where its bool is.
TR_INLINE vu8 vec_load_bools(const char *from, int size)
{
    if (size == 1)
        return vec_load(from);
#ifdef __AVX2__
    __m128i bytes = size == 2   ? _mm_loadu_si128((const void *)from)
                    : size == 4 ? _mm_loadu_si64(from)
                                : _mm_loadu_si32(from);
    return (vu8)(size == 2   ? _mm256_cvtepu8_epi16(bytes)
                 : size == 4 ? _mm256_cvtepu8_epi32(bytes)
                             : _mm256_cvtepu8_epi64(bytes));
#else
    int64_t bytes = 0;
    memcpy(&bytes, from, (size_t)(VEC_BYTES / size));
    vu8 v = (vu8)(vi64){bytes};
    for (int width = 1; width < size; width *= 2)
        v = vec_zip(v, v, width, false);
    return v;
#endif
}
