#include "backend/cuda/kernels/sort.h"

#include "backend/cuda/kernels/chunk.cuh"

#include <cub/device/device_radix_sort.cuh>

namespace
{

enum { PLACES, VALUES, IN, OPERANDS };
using args = tr_cuda_sort_args;

TR_DEVICE uint64_t peek_bits(tr_dtype dtype, const char *address)
{
    uint64_t bits;
    dispatch<sizes_of(REALS)>(int(tr_dtype_size(dtype)), [&](auto size) {
        bits = peek<unit<decltype(size)::value>>(address);
    });
    return bits;
}

// NaN is the largest, and the two zeros are equal.
TR_DEVICE uint64_t key_of(tr_dtype dtype, uint64_t bits, uint64_t sign)
{
    if (dtype == TR_BOOL)
        return bits != 0;
    if (!tr_dtype_in(dtype, TR_FLOATS))
        return tr_dtype_in(dtype, TR_SIGNED) ? bits ^ sign : bits;
    const uint64_t infinity = dtype == TR_F16    ? 0x7c00
                              : dtype == TR_BF16 ? 0x7f80
                              : dtype == TR_F32  ? 0x7f800000
                                                 : 0x7ff0000000000000;
    uint64_t magnitude = bits & (sign - 1);
    if (magnitude > infinity)
        return sign | (sign - 1);
    return bits & sign ? sign - magnitude : sign + magnitude;
}

TR_KERNEL void make_keys(TR_ARGUMENTS(args) a)
{
    const tr_dtype dtype = a.lines.dtype[IN];
    const int bits = 8 * int(tr_dtype_size(dtype));
    const uint64_t sign = uint64_t(1) << (bits - 1);
    for (uint32_t number = first_point(); number < a.elements; number += grid_points()) {
        uint32_t line = number;
        uint32_t place = take_index(line, a.length);
        char *data[OPERANDS];
        address_point(data, a.lines.nest, line);
        uint64_t key = key_of(dtype, peek_bits(dtype, data[IN] + place * a.lines.step[IN]), sign);
        if (a.is_descending)
            key ^= sign | (sign - 1);
        poke(a.keys + number, bits < 64 ? uint64_t(line) << bits | key : key);
        poke(a.numbers + number, number);
    }
}

TR_KERNEL void count_ranks(TR_ARGUMENTS(args) a)
{
    for (uint32_t number = first_point(); number < a.elements; number += grid_points()) {
        uint32_t line = number;
        const uint32_t first = number - take_index(line, a.length);
        const uint64_t own = peek<uint64_t>(a.keys + number);
        uint32_t rank = 0;
#pragma unroll 4
        for (uint32_t other = first; other < first + a.length.extent; other++) {
            uint64_t key = peek<uint64_t>(a.keys + other);
            rank += key < own || (key == own && other < number);
        }
        poke(a.order + first + rank, number);
    }
}

TR_KERNEL void make_line_keys(TR_ARGUMENTS(args) a)
{
    for (uint32_t rank = first_point(); rank < a.elements; rank += grid_points()) {
        uint32_t number = peek<uint32_t>(a.order + rank);
        poke(a.numbers + rank, number);
        take_index(number, a.length);
        poke(a.keys + rank, uint64_t(number));
    }
}

TR_KERNEL void write_sorted(TR_ARGUMENTS(args) a)
{
    const uint32_t points = a.lines.nest.points * a.wanted.extent;
    const int64_t *step = a.lines.step;
    for (uint32_t point = first_point(); point < points; point += grid_points()) {
        uint32_t line = point;
        const uint32_t k = take_index(line, a.wanted);
        const uint32_t first = line * a.length.extent;
        const int64_t place = peek<uint32_t>(a.order + first + a.first_wanted + k) - first;
        char *data[OPERANDS];
        address_point(data, a.lines.nest, line);
        store_one<TR_SET(TR_I32) | TR_SET(TR_I64)>(a.lines.dtype[PLACES],
                                                   data[PLACES] + k * step[PLACES], place);
        if (a.lines.nest.data[VALUES])
            dispatch<sizes_of(REALS)>(int(tr_dtype_size(a.lines.dtype[IN])), [&](auto size) {
                poke(data[VALUES] + k * step[VALUES],
                     peek<unit<decltype(size)::value>>(data[IN] + place * step[IN]));
            });
    }
}

} // namespace

cudaError_t tr_cuda_launch_keys(tr_cuda_grid grid, const tr_cuda_sort_args *a)
{
    return launch(make_keys, grid, a);
}

cudaError_t tr_cuda_launch_ranks(tr_cuda_grid grid, const tr_cuda_sort_args *a)
{
    return launch(count_ranks, grid, a);
}

cudaError_t tr_cuda_launch_line_keys(tr_cuda_grid grid, const tr_cuda_sort_args *a)
{
    return launch(make_line_keys, grid, a);
}

cudaError_t tr_cuda_launch_sorted(tr_cuda_grid grid, const tr_cuda_sort_args *a)
{
    return launch(write_sorted, grid, a);
}

cudaError_t tr_cuda_radix_sort(cudaStream_t stream, const tr_cuda_sort_args *a,
                               uint64_t *sorted_keys, int bits, void *room, size_t *room_bytes)
{
    return cub::DeviceRadixSort::SortPairs(room, *room_bytes, a->keys, sorted_keys, a->numbers,
                                           a->order, a->elements, 0, bits, stream);
}
