// The instructions that CUDA C++ has no name for. All need compute capability 8.0.
//
// In a fragment, lane l is thread l % 4 of group l / 4, and a word holds two 16-bit elements.
#pragma once

#include "backend/cuda/kernels/base.cuh"

// Starts a copy of 16 aligned bytes from global to shared memory, or of zeros if there are none.
TR_DEVICE void start_copy(void *shared, const void *global, bool exists)
{
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                 :
                 : "r"(uint32_t(__cvta_generic_to_shared(shared))), "l"(global),
                   "r"(exists ? 16 : 0)
                 : "memory");
}

// Waits for the copies that this thread has started.
TR_DEVICE void finish_copies()
{
    asm volatile("cp.async.wait_all;" ::: "memory");
}

// Loads four 8 x 8 matrices; lane l names row l % 8 of matrix l / 8. Word i is from matrix i: row
// `group`, columns 2 thread and 2 thread + 1, or the same of its transpose.
template <bool IS_TRANSPOSED> TR_DEVICE void load_matrices(uint32_t (&word)[4], const void *row)
{
    const uint32_t address = uint32_t(__cvta_generic_to_shared(row));
    if constexpr (IS_TRANSPOSED)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(word[0]), "=r"(word[1]), "=r"(word[2]), "=r"(word[3])
                     : "r"(address)
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(word[0]), "=r"(word[1]), "=r"(word[2]), "=r"(word[3])
                     : "r"(address)
                     : "memory");
}

// c[16, 8] += a[16, 16] @ b[16, 8], where with j = 2 thread:
//
//   a[i]  is row group + 8 (i % 2), from column j + 8 (i / 2)
//   b[i]  is column group, from row j + 8 i
//   c[i]  is row group + 8 (i / 2), column j + i % 2
template <int DTYPE>
TR_DEVICE void multiply_matrices(float (&c)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1)
{
#define TR_MMA(type)                                                               \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "    \
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                  \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
    if constexpr (DTYPE == TR_F16)
        TR_MMA("f16");
    else
        TR_MMA("bf16");
#undef TR_MMA
}

// Two values, each rounded to the nearest, as one word.
template <int DTYPE> TR_DEVICE uint32_t round_pair(float low, float high)
{
    uint32_t word;
    if constexpr (DTYPE == TR_F16)
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    else
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    return word;
}
