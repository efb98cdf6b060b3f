// What every kernel needs: launching, memory accesses, nests and bad data.
#pragma once

#include "backend/cuda/kernels/arguments.h"

#include <cuda_runtime.h>
#include <type_traits>

#define TR_DEVICE static __device__ __forceinline__
#define TR_CONSTANT static __host__ __device__ constexpr
#define TR_KERNEL static __global__ __launch_bounds__(TR_CUDA_THREADS)
// Where ptxas would otherwise spill registers to fit more blocks than this on a processor.
#define TR_KERNEL_FOR(blocks) static __global__ __launch_bounds__(TR_CUDA_THREADS, blocks)
// A kernel's one parameter. It stays in constant memory even if it is indexed by a variable.
#define TR_ARGUMENTS(type) const __grid_constant__ type

// Every access to global memory passes through this, so that a test can check it.
#ifndef TR_GLOBAL
#define TR_GLOBAL(pointer) (pointer)
#endif

template <class Arguments>
static cudaError_t launch(void (*kernel)(Arguments), tr_cuda_grid grid, const Arguments *arguments,
                          unsigned threads = TR_CUDA_THREADS)
{
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(grid.blocks);
    config.blockDim = dim3(threads);
    config.stream = grid.stream;
    return cudaLaunchKernelEx(&config, kernel, *arguments);
}

// A type of that size and alignment.
template <int BYTES>
using unit = std::conditional_t<
    BYTES == 1, uint8_t,
    std::conditional_t<
        BYTES == 2, uint16_t,
        std::conditional_t<BYTES == 4, uint32_t, std::conditional_t<BYTES == 8, uint64_t, uint4>>>>;

// Calls choose(unit<bytes>()), for 1, 2, 4, 8 or 16 bytes.
template <class Choose> static cudaError_t with_unit(int64_t bytes, Choose choose)
{
    return bytes == 1   ? choose(unit<1>())
           : bytes == 2 ? choose(unit<2>())
           : bytes == 4 ? choose(unit<4>())
           : bytes == 8 ? choose(unit<8>())
                        : choose(unit<16>());
}

template <class T> TR_DEVICE T peek(const void *address)
{
    return *TR_GLOBAL(static_cast<const T *>(address));
}

template <class T> TR_DEVICE void poke(void *address, T value)
{
    *TR_GLOBAL(static_cast<T *>(address)) = value;
}

TR_DEVICE int64_t peek_index(const char *address, bool is_wide)
{
    return is_wide ? peek<int64_t>(address) : peek<int32_t>(address);
}

// The first of a thread's points, and the distance to its next, when a block takes `each` apiece.
TR_DEVICE uint32_t first_point(uint32_t each = 1)
{
    return blockIdx.x * TR_CUDA_THREADS * each + threadIdx.x;
}

TR_DEVICE uint32_t grid_points(uint32_t each = 1)
{
    return gridDim.x * TR_CUDA_THREADS * each;
}

// Divides `point` by the loop's extent, and returns the remainder.
TR_DEVICE uint32_t take_index(uint32_t &point, const tr_cuda_loop &loop)
{
    uint32_t whole = point;
    point = (whole + __umulhi(whole, loop.multiplier)) >> loop.shift;
    return whole - point * loop.extent;
}

// The bytes from each of the first operands' data to a point. The host has proved that they fit.
template <class Offset, int OPERANDS>
TR_DEVICE void locate(Offset (&offset)[OPERANDS], const tr_cuda_nest &nest, uint32_t point)
{
#pragma unroll
    for (int i = 0; i < OPERANDS; i++)
        offset[i] = 0;
#pragma unroll 1
    for (int k = 0; k < nest.rank; k++) {
        uint32_t index = k + 1 < nest.rank ? take_index(point, nest.loop[k]) : point;
#pragma unroll
        for (int i = 0; i < OPERANDS; i++)
            offset[i] += Offset(index) * Offset(nest.stride[k][i]);
    }
}

template <int OPERANDS>
TR_DEVICE void address_point(char *(&address)[OPERANDS], const tr_cuda_nest &nest, uint32_t point)
{
    int64_t offset[OPERANDS];
    locate(offset, nest, point);
#pragma unroll
    for (int i = 0; i < OPERANDS; i++)
        address[i] = nest.data[i] + offset[i];
}

// Nothing traps, so the context stays usable.
TR_DEVICE void raise_fault(const tr_cuda_alarm &alarm, int kind, int64_t index, int64_t limit)
{
    if (atomicExch(TR_GLOBAL(alarm.claim), 1))
        return;
    tr_cuda_fault *record = TR_GLOBAL(alarm.record);
    record->fault.raised = 1;
    record->fault.kind = kind;
    record->fault.index = index;
    record->fault.limit = limit;
#pragma unroll 1
    for (int i = 0; i < TR_CUDA_NAME_BYTES; i++)
        record->who[i] = alarm.who[i];
    __threadfence_system();
    *static_cast<volatile int *>(&record->is_ready) = 1;
}
