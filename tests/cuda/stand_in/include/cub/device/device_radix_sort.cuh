// The one call of CUB that the plug-in makes.
#pragma once

#include "cuda/stand_in/stand_in.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace cub
{

struct DeviceRadixSort {
    static cudaError_t SortPairs(void *room, size_t &room_bytes, const uint64_t *keys,
                                 uint64_t *sorted_keys, const uint32_t *values,
                                 uint32_t *sorted_values, uint32_t count, int begin_bit,
                                 int end_bit, cudaStream_t stream)
    {
        const size_t needed = count + 1;
        if (!room)
            room_bytes = needed;
        if (!room || room_bytes < needed || begin_bit != 0 || end_bit < 1 || end_bit > 64)
            return room ? cudaErrorInvalidValue : cudaSuccess;
        return stand_in::enqueue(stream, [=] {
            using stand_in::reach;
            reach(room, needed, 1);
            const uint64_t *key = reach(keys, count);
            std::vector<uint32_t> order(count);
            std::iota(order.begin(), order.end(), 0);
            std::stable_sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
                return key[a] << (64 - end_bit) < key[b] << (64 - end_bit);
            });
            for (uint32_t rank = 0; rank < count; rank++) {
                *reach(sorted_keys + rank) = key[order[rank]];
                *reach(sorted_values + rank) = *reach(values + order[rank]);
            }
        });
    }
};

} // namespace cub
