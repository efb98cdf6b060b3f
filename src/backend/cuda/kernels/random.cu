#include "backend/cuda/kernels/random.h"

#include "backend/cuda/kernels/chunk.cuh"

namespace
{

enum { OUT, IN };
constexpr int DRAWS = TR_CUDA_DRAWS;

// Calls visit(number, places) for this thread's runs of N elements; places(i) is operand i's.
template <int N, class Visit> TR_DEVICE void walk_runs(const tr_cuda_lines &line, Visit visit)
{
    for (int64_t number = first_point(); number * N < line.length; number += grid_points()) {
        const int count = int(tr_min64(line.length - number * N, N));
        visit(number, [&](int i) {
            return run{line.nest.data[i] + number * N * line.step[i], line.step[i], count,
                       (line.dense >> i & 1) && count == N};
        });
    }
}

struct philox {
    const tr_cuda_random_args &a;
    uint64_t seed, offset;

    __device__ __forceinline__ uint4 operator()(uint64_t block) const
    {
        uint4 x = {uint32_t(block), uint32_t(block >> 32), uint32_t(offset),
                   uint32_t(offset >> 32)};
        uint32_t low = uint32_t(seed), high = uint32_t(seed >> 32);
        for (int round = 0; round < a.rounds; round++, low += a.bump[0], high += a.bump[1])
            x = {__umulhi(x.z, a.factor[1]) ^ x.y ^ low, x.z * a.factor[1],
                 __umulhi(x.x, a.factor[0]) ^ x.w ^ high, x.x * a.factor[0]};
        return x;
    }

    // The one or two words of each element of a run, at the top of 64 bits.
    __device__ __forceinline__ void fill(uint64_t (&bits)[DRAWS], uint64_t number) const
    {
        const uint4 x = (*this)(number * a.words);
        if (a.words == 2) {
            const uint4 y = (*this)(number * 2 + 1);
            bits[0] = joined(x.x, x.y), bits[1] = joined(x.z, x.w);
            bits[2] = joined(y.x, y.y), bits[3] = joined(y.z, y.w);
        } else {
            bits[0] = joined(0, x.x), bits[1] = joined(0, x.y);
            bits[2] = joined(0, x.z), bits[3] = joined(0, x.w);
        }
    }

    // Four coins, from the lowest bit up.
    __device__ __forceinline__ unsigned toss(uint64_t block) const
    {
        const uint4 x = (*this)(block);
        auto coin = [&](uint32_t word) { return unsigned(word >> 8 < a.count); };
        return coin(x.x) | coin(x.y) << 1 | coin(x.z) << 2 | coin(x.w) << 3;
    }

    TR_DEVICE uint64_t joined(uint32_t low, uint32_t high)
    {
        return uint64_t(high) << 32 | low;
    }
};

TR_DEVICE void draw_reals(double (&x)[DRAWS], const uint64_t (&bits)[DRAWS],
                          const tr_cuda_random_args &a)
{
    const bool is_exponential = a.distribution == TR_CUDA_EXPONENTIAL;
#pragma unroll
    for (int k = 0; k < DRAWS; k++)
        x[k] = a.words == 2 ? double(bits[k] >> 11 | is_exponential) * 0x1p-53
                            : double(bits[k] >> 40 | is_exponential) * 0x1p-24;
#pragma unroll
    for (int k = 0; k < DRAWS; k++) {
        if (a.distribution == TR_CUDA_NORMAL && k % 2 == 0) {
            const double radius = sqrt(-2 * log(1 - x[k]));
            x[k] = radius * cospi(2 * x[k | 1]);
            x[k | 1] = radius * sinpi(2 * x[k | 1]);
        }
        x[k] = is_exponential ? -a.scale * log(x[k]) : a.shift + a.scale * x[k];
        x[k] = a.distribution == TR_CUDA_UNIFORM ? fmin(x[k], a.top) : x[k];
    }
}

TR_KERNEL void draw_runs(TR_ARGUMENTS(tr_cuda_random_args) a)
{
    const philox stream = {a, a.seed + (a.added_seed ? peek<uint64_t>(a.added_seed) : 0),
                           a.offset + (a.added_offset ? peek<uint64_t>(a.added_offset) : 0)};
    walk_runs<DRAWS>(a.line, [&](uint64_t number, auto places) {
        uint64_t bits[DRAWS];
        int64_t whole[DRAWS];
        if (a.distribution == TR_CUDA_COINS) {
            const unsigned coins = a.words == 1 ? stream.toss(number) : 0;
#pragma unroll
            for (int k = 0; k < DRAWS; k++) {
                const uint64_t block = (number * DRAWS + k) * 2;
                whole[k] = a.words == 1 ? coins >> k & 1
                                        : stream.toss(block) | stream.toss(block + 1) << 4;
            }
        } else if (stream.fill(bits, number); a.distribution == TR_CUDA_WHOLE) {
#pragma unroll
            for (int k = 0; k < DRAWS; k++)
                whole[k] = int64_t(a.first + (a.count ? __umul64hi(bits[k], a.count) : bits[k]));
        } else {
            double x[DRAWS];
            draw_reals(x, bits, a);
            return store<REALS>(x, a.line.dtype[OUT], places(OUT));
        }
        store<REALS>(whole, a.line.dtype[OUT], places(OUT));
    });
}

template <class T> TR_KERNEL void drop_elements(TR_ARGUMENTS(tr_cuda_dropout_args) a)
{
    constexpr int BITS = 8;
    const T scale = T(a.scale);
    walk_runs<BITS>(a.line, [&](int64_t number, auto places) {
        const unsigned kept = peek<uint8_t>(a.mask + number * a.mask_step);
        T x[BITS];
        load<HELD_BY<T>>(x, a.line.dtype[IN], places(IN));
#pragma unroll
        for (int k = 0; k < BITS; k++)
            x[k] *= kept >> k & 1 ? scale : 0;
        store<HELD_BY<T>>(x, a.line.dtype[OUT], places(OUT));
    });
}

} // namespace

cudaError_t tr_cuda_launch_random(tr_cuda_grid grid, const tr_cuda_random_args *a)
{
    return launch(draw_runs, grid, a);
}

cudaError_t tr_cuda_launch_dropout(tr_cuda_grid grid, const tr_cuda_dropout_args *a)
{
    return launch(a->line.dtype[OUT] == TR_F64 ? drop_elements<double> : drop_elements<float>, grid,
                  a);
}
