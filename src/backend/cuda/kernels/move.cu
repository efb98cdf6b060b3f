#include "backend/cuda/kernels/move.h"

#include "backend/cuda/kernels/base.cuh"

constexpr int POINTS = TR_CUDA_MOVED_POINTS;

TR_KERNEL void deliver(TR_ARGUMENTS(tr_cuda_parcel) a)
{
    for (unsigned i = threadIdx.x; i < a.bytes; i += TR_CUDA_THREADS)
        poke(a.to + i, a.content[i]);
}

cudaError_t tr_cuda_launch_parcel(tr_cuda_grid grid, const tr_cuda_parcel *parcel)
{
    return launch(deliver, grid, parcel);
}

// Sets each point of operand 0 to get(offsets). A thread's loads are all issued before its stores.
template <class Unit, int OPERANDS, class Get>
TR_DEVICE void set_points(const tr_cuda_nest &nest, Get get)
{
    for (uint32_t first = first_point(POINTS); first < nest.points; first += grid_points(POINTS)) {
        Unit value[POINTS] = {};
        int32_t offset[POINTS][OPERANDS] = {};
#pragma unroll
        for (int k = 0; k < POINTS; k++)
            if (first + k * TR_CUDA_THREADS < nest.points)
                locate(offset[k], nest, first + k * TR_CUDA_THREADS);
        get(value, offset, [&](int k) { return first + k * TR_CUDA_THREADS < nest.points; });
#pragma unroll
        for (int k = 0; k < POINTS; k++)
            if (first + k * TR_CUDA_THREADS < nest.points)
                poke(nest.data[0] + offset[k][0], value[k]);
    }
}

template <class Unit> TR_KERNEL void move_units(TR_ARGUMENTS(tr_cuda_move_args) a)
{
    Unit pattern;
    memcpy(&pattern, a.pattern, sizeof pattern);
    set_points<Unit, 2>(a.nest, [&](auto &value, auto &offset, auto exists) {
#pragma unroll
        for (int k = 0; k < POINTS; k++)
            value[k] =
                exists(k) && a.nest.data[1] ? peek<Unit>(a.nest.data[1] + offset[k][1]) : pattern;
    });
}

cudaError_t tr_cuda_launch_move(tr_cuda_grid grid, const tr_cuda_move_args *a, int64_t unit)
{
    return with_unit(unit, [&](auto u) { return launch(move_units<decltype(u)>, grid, a); });
}

template <class Unit> TR_KERNEL void gather_units(TR_ARGUMENTS(tr_cuda_gather_args) a)
{
    set_points<Unit, 3>(a.nest, [&](auto &value, auto &offset, auto exists) {
        int64_t given[POINTS];
#pragma unroll
        for (int k = 0; k < POINTS; k++)
            given[k] =
                exists(k) ? peek_index(a.nest.data[2] + offset[k][2], a.has_wide_indices) : 0;
        int64_t bad = 0;
        bool has_bad = false;
#pragma unroll
        for (int k = 0; k < POINTS; k++) {
            int64_t entry = a.wraps && given[k] < 0 ? given[k] + a.limit : given[k];
            bool is_inside = uint64_t(entry) < uint64_t(a.limit);
            if (exists(k) && is_inside)
                value[k] = peek<Unit>(a.nest.data[1] + offset[k][1] + entry * a.entry_bytes);
            if (exists(k) && !is_inside && !has_bad)
                bad = given[k], has_bad = true;
        }
        if (has_bad)
            raise_fault(a.alarm, TR_FAULT_BAD_INDEX, bad, a.limit);
    });
}

cudaError_t tr_cuda_launch_gather(tr_cuda_grid grid, const tr_cuda_gather_args *a, int64_t unit)
{
    return with_unit(unit, [&](auto u) { return launch(gather_units<decltype(u)>, grid, a); });
}

template <class Unit> TR_KERNEL void transpose_tiles(TR_ARGUMENTS(tr_cuda_transpose_args) a)
{
    constexpr int TILE = TR_CUDA_TILE(sizeof(Unit));
    constexpr int ROWS = TR_CUDA_THREADS / TILE;
    // The padding puts the elements of a column in different banks.
    __shared__ Unit tile[TILE][TILE + (sizeof(Unit) < 4 ? 4 / sizeof(Unit) : 1)];
    const int column = threadIdx.x % TILE;
    const int row = threadIdx.x / TILE;
    const uint32_t tiles = a.nest.points * a.tiles[0].extent * a.tiles[1].extent;
    for (uint32_t number = blockIdx.x; number < tiles; number += gridDim.x) {
        uint32_t plane = number;
        int32_t x = take_index(plane, a.tiles[0]) * TILE;
        int32_t y = take_index(plane, a.tiles[1]) * TILE;
        int32_t offset[2];
        locate(offset, a.nest, plane);
        auto exists = [&](int i, int j) { return x + i < a.extent[0] && y + j < a.extent[1]; };
        auto address = [&](int operand, int i, int j) {
            return a.nest.data[operand] + (offset[operand] + (x + i) * a.stride[0][operand] +
                                           (y + j) * a.stride[1][operand]);
        };
        Unit value[TILE / ROWS] = {};
#pragma unroll
        for (int k = 0; k < TILE / ROWS; k++)
            if (exists(row + k * ROWS, column))
                value[k] = peek<Unit>(address(1, row + k * ROWS, column));
#pragma unroll
        for (int k = 0; k < TILE / ROWS; k++)
            tile[row + k * ROWS][column] = value[k];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < TILE / ROWS; k++)
            if (exists(column, row + k * ROWS))
                poke(address(0, column, row + k * ROWS), tile[column][row + k * ROWS]);
        __syncthreads();
    }
}

cudaError_t tr_cuda_launch_transpose(tr_cuda_grid grid, const tr_cuda_transpose_args *a,
                                     int64_t unit)
{
    return with_unit(unit, [&](auto u) { return launch(transpose_tiles<decltype(u)>, grid, a); });
}
