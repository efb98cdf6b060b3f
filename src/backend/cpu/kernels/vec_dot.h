// What matrix products need beyond vec.h: quantised loads, and moves across a vector.
#pragma once

#include "backend/cpu/kernels/vec.h"

enum { F32_LANES = VEC_BYTES / sizeof(float) };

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
    uint32_t word = 0;
    memcpy(&word, from, F32_LANES / 2);
#ifdef __AVX2__
    vu32 at_top = ((vu32){0} + word) << (vu32){28, 24, 20, 16, 12, 8, 4, 0};
#else
    const vu16 shifts = {0, 1 << 12, 0, 1 << 8, 0, 1 << 4, 0, 1};
    vu16 at_top = ((vu16){0} + (uint16_t)word) * shifts;
#endif
    return __builtin_convertvector((vi32)at_top >> 28, vf32);
}

// Transposes the 4 by 4 elements in each 16-byte part of four vectors.
TR_INLINE void vf32_transpose_parts(vf32 v[4])
{
    vu8 low01 = vec_zip((vu8)v[0], (vu8)v[1], 4, false);
    vu8 low23 = vec_zip((vu8)v[2], (vu8)v[3], 4, false);
    vu8 high01 = vec_zip((vu8)v[0], (vu8)v[1], 4, true);
    vu8 high23 = vec_zip((vu8)v[2], (vu8)v[3], 4, true);
    v[0] = (vf32)vec_zip(low01, low23, 8, false);
    v[1] = (vf32)vec_zip(low01, low23, 8, true);
    v[2] = (vf32)vec_zip(high01, high23, 8, false);
    v[3] = (vf32)vec_zip(high01, high23, 8, true);
}

TR_INLINE void vf32_transpose(vf32 v[F32_LANES])
{
    vf32_transpose_parts(v);
#ifdef __AVX2__
    vf32_transpose_parts(v + 4);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        vf32 low = _mm256_insertf128_ps(v[i], _mm256_castps256_ps128(v[i + 4]), 1);
        v[i + 4] = _mm256_permute2f128_ps(v[i], v[i + 4], 0x31);
        v[i] = low;
    }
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
