// One query, as all the attention kernels see it.
#pragma once

#include "backend/cuda/kernels/attention.h"
#include "backend/cuda/kernels/team.cuh"

struct query_row {
    uint32_t b, h, g, s;

    TR_DEVICE query_row of(const tr_cuda_attention_args &a, uint32_t head, uint32_t row)
    {
        uint32_t h = take_index(head, a.heads);
        uint32_t g = take_index(row, a.group);
        return {head, h, g, row};
    }

    // The first row of the head's keys or values.
    __device__ __forceinline__ char *head_in(const tr_cuda_heads &t) const
    {
        return t.data + b * t.stride[0] + h * t.stride[1];
    }

    __device__ __forceinline__ char *in(const tr_cuda_heads &t, int column = 0) const
    {
        return head_in(t) + g * t.stride[2] + s * t.stride[3] + column * t.stride[4];
    }

    __device__ __forceinline__ float get(const tr_cuda_heads &t, int column = 0) const
    {
        return load_one<NARROW_FLOATS, float>(t.dtype, in(t, column));
    }

    // The band's keys are [begin, end).
    __device__ __forceinline__ int begin(const tr_cuda_attention_args &a) const
    {
        return max(int(s) + a.least, 0);
    }

    __device__ __forceinline__ int end(const tr_cuda_attention_args &a) const
    {
        return min(int(s) + a.most + 1, a.keys);
    }

    // Whether the key takes part. If so, `addend` is what the bias adds to its score.
    __device__ __forceinline__ bool sees(const tr_cuda_attention_args &a, int key,
                                         float &addend) const
    {
        addend = 0;
        if (key < begin(a) || key >= end(a) || (a.mask.data && peek<uint8_t>(in(a.mask, key))))
            return false;
        if (!a.bias.data)
            return true;
        float bias = get(a.bias, key);
        addend = a.bias_scale * bias;
        return bias != -INFINITY;
    }

    __device__ __forceinline__ int64_t number(const tr_cuda_attention_args &a) const
    {
        return ((int64_t(b) * a.heads.extent + h) * a.group.extent + g) * a.queries + s;
    }

    // 1 or 0; kept_scale is left to the caller.
    __device__ __forceinline__ float keeps(const tr_cuda_attention_args &a, int key) const
    {
        if (!a.kept.data || key >= a.keys)
            return 1;
        int64_t bit = a.first_bit + number(a) * a.keys + key;
        return float(peek<uint8_t>(a.kept.data + (bit >> 3) * a.kept.stride[0]) >> (bit & 7) & 1);
    }

    __device__ __forceinline__ void put_result(const tr_cuda_attention_args &a, int column,
                                               float sum, float total) const
    {
        store_one<NARROW_FLOATS>(a.out.dtype, in(a.out, column),
                                 total == 0 ? 0 : sum * a.kept_scale / total);
    }

    // The callers share the copies: this one takes first, first + gap, ...
    __device__ __forceinline__ void put_statistics(const tr_cuda_attention_args &a, int first,
                                                   int gap, float top, float total) const
    {
        for (int column = first; column < a.copies; column += gap) {
            store_one<NARROW_FLOATS>(a.top.dtype, in(a.top, column), total != total ? total : top);
            store_one<NARROW_FLOATS>(a.total.dtype, in(a.total, column), total);
        }
    }
};

// What exponents are taken from: the largest score, or 0 while there is none.
TR_DEVICE float origin_of(float top)
{
    return top == -INFINITY ? 0 : top;
}

// Over the lanes that differ only in their lowest bits.
template <int BITS> TR_DEVICE float largest_in_lanes(float value)
{
#pragma unroll
    for (int bit = 0; bit < BITS; bit++)
        value = fmaxf(value, swap_across(value, bit));
    return value;
}

template <int BITS> TR_DEVICE float sum_in_lanes(float value)
{
#pragma unroll
    for (int bit = 0; bit < BITS; bit++)
        value += swap_across(value, bit);
    return value;
}
