// Integer instructions that the compiler does not find by itself. As in vec.h, intrinsics stop
// here.
#pragma once

#include "backend/cpu/kernels/vec.h"

typedef VEC_OF(uint64_t) vec_u64;

// The whole product of each element's low half and `factor`.
TR_INLINE vec_u64 vec_widening_product(vec_u64 x, uint32_t factor)
{
#ifdef __AVX2__
    return (vec_u64)_mm256_mul_epu32((__m256i)x, _mm256_set1_epi64x(factor));
#elif defined(__x86_64__)
    return (vec_u64)_mm_mul_epu32((__m128i)x, _mm_set1_epi64x(factor));
#else
    return (vec_u64)vmull_n_u32(vmovn_u64((uint64x2_t)x), factor);
#endif
}

// A comparison's result as one bit for each element.
TR_INLINE unsigned vec_bits_of_words(vi32 mask)
{
#ifdef __AVX2__
    return (unsigned)_mm256_movemask_ps((__m256)mask);
#elif defined(__x86_64__)
    return (unsigned)_mm_movemask_ps((__m128)mask);
#else
    return vaddvq_u32((uint32x4_t)(mask & (vi32){1, 2, 4, 8}));
#endif
}
