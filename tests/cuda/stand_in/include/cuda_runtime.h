// What nvcc gives a kernel, for an ordinary C++ compiler. It takes the place of the toolkit's
// header.
#pragma once

#include "cuda/stand_in/stand_in.h"

#include <algorithm>
#include <cstring>
#include <math.h>
#include <utility>

#undef __global__
#undef __device__
#undef __host__
#undef __shared__
#undef __grid_constant__
#undef __launch_bounds__
#define __global__
#define __device__
#define __host__
#define __shared__ static // blocks run one at a time
#define __grid_constant__
#define __launch_bounds__(...)
#define __noinline__ __attribute__((noinline))

#define TR_GLOBAL(pointer) stand_in::reach(pointer)

extern uint3 threadIdx, blockIdx, gridDim;

using std::max;
using std::min;

template <class Parameter, class Argument>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameter),
                               const Argument &argument)
{
    static_assert(sizeof argument <= 4096, "too large for a kernel's parameters");
    const unsigned blocks = config->gridDim.x;
    const unsigned threads = config->blockDim.x;
    if (blocks == 0 || blocks > INT32_MAX)
        return cudaErrorInvalidConfiguration;
    return stand_in::enqueue(
        config->stream, [=] { stand_in::run_grid(blocks, threads, [&] { kernel(argument); }); });
}

inline void __syncthreads()
{
    stand_in::block_barrier();
}

inline void __syncwarp()
{
    stand_in::exchange("", 0);
}

template <class To, class From> To same_bits(const From &from)
{
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

inline const stand_in::share *exchange_in_whole_warp(unsigned mask, uint32_t value)
{
    if (mask != UINT32_MAX)
        stand_in::die("only whole warps are simulated");
    return stand_in::exchange(&value, sizeof value);
}

inline uint32_t __shfl_xor_sync(unsigned mask, uint32_t value, int lanes)
{
    const unsigned other = (threadIdx.x ^ unsigned(lanes)) % stand_in::WARP;
    return same_bits<uint32_t>(exchange_in_whole_warp(mask, value)[other]);
}

inline unsigned __ballot_sync(unsigned mask, bool vote)
{
    const stand_in::share *all = exchange_in_whole_warp(mask, vote);
    unsigned votes = 0;
    for (int i = 0; i < stand_in::WARP; i++)
        votes |= same_bits<uint32_t>(all[i]) << i;
    return votes;
}

inline void __threadfence() {}
inline void __threadfence_system() {}

// All earlier blocks have ended, so nothing that a thread waits for could still come.
inline void __nanosleep(unsigned)
{
    stand_in::die("a thread waits for a block that may not be running");
}

inline int atomicExch(int *address, int value)
{
    return std::exchange(*address, value);
}

inline unsigned atomicAdd(unsigned *address, unsigned value)
{
    return std::exchange(*address, *address + value);
}

inline uint32_t __umulhi(uint32_t a, uint32_t b)
{
    return uint32_t(uint64_t(a) * b >> 32);
}

inline uint64_t __umul64hi(uint64_t a, uint64_t b)
{
    return uint64_t(__uint128_t(a) * b >> 64);
}

#define sinpi(x) sin(M_PI *(x))
#define cospi(x) cos(M_PI *(x))
#define __uint_as_float same_bits<float, uint32_t>
#define __float_as_uint same_bits<uint32_t, float>
#define __longlong_as_double same_bits<double, int64_t>
#define __double_as_longlong same_bits<int64_t, double>
