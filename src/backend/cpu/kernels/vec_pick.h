// Moves of single bytes within a vector. As in vec.h, intrinsics stop here.
#pragma once

#include "backend/cpu/kernels/vec.h"

enum { VEC_PICK_ZERO = 0x80 };

// Within each 16-byte part, the bytes of `v` that `places` names, or zeros for VEC_PICK_ZERO.
TR_INLINE vu8 vec_pick_bytes(vu8 v, vu8 places)
{
#ifdef __AVX2__
    return (vu8)_mm256_shuffle_epi8((__m256i)v, (__m256i)places);
#elif defined(__aarch64__)
    return (vu8)vqtbl1q_u8((uint8x16_t)v, (uint8x16_t)places);
#else
    vu8 picked = {0};
    for (int i = 0; i < VEC_BYTES; i++)
        picked[i] = places[i] < VEC_BYTES ? v[places[i]] : 0;
    return picked;
#endif
}

// The first 16 bytes, with those of any second part merged in by `|`.
TR_INLINE vhalf vec_merge_parts(vu8 v)
{
#ifdef __AVX2__
    return (vhalf)(_mm256_castsi256_si128((__m256i)v) | _mm256_extracti128_si256((__m256i)v, 1));
#else
    return vec_load_half(&v);
#endif
}

TR_INLINE vf32 vf32_load_u8(const char *from)
{
#ifdef __AVX2__
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from)));
#else
    const uint8_t *byte = (const uint8_t *)from;
    return __builtin_convertvector((vi32){byte[0], byte[1], byte[2], byte[3]}, vf32);
#endif
}

// The values are whole numbers in range.
TR_INLINE void vf32_store_u8(char *to, vf32 v)
{
    const vi32 words = __builtin_convertvector(v, vi32);
#ifdef __AVX2__
    const __m128i halves = _mm_packus_epi32(_mm256_castsi256_si128((__m256i)words),
                                            _mm256_extracti128_si256((__m256i)words, 1));
    _mm_storel_epi64((void *)to, _mm_packus_epi16(halves, halves));
#else
    for (int i = 0; i < 4; i++)
        to[i] = (char)words[i];
#endif
}
