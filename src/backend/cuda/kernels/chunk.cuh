// Loads and stores of a few elements, converted by the rules of core/convert.h. Each takes the set
// of dtypes that it may meet, and has code for only those.
#pragma once

#include "backend/cuda/kernels/base.cuh"
#include "core/convert.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

constexpr tr_dtype_set NARROW_FLOATS = TR_HALVES | TR_SET(TR_F32);
constexpr tr_dtype_set EXACT = TR_INTEGERS | TR_SET(TR_BOOL);
constexpr tr_dtype_set REALS = EXACT | TR_FLOATS;

// The dtypes whose values a T holds.
template <class T>
constexpr tr_dtype_set HELD_BY = std::is_same_v<T, float>    ? NARROW_FLOATS
                                 : std::is_same_v<T, double> ? tr_dtype_set(TR_FLOATS)
                                                             : EXACT;

TR_CONSTANT int size_of(int dtype)
{
    return dtype == TR_U64 || dtype == TR_I64 || dtype == TR_F64   ? 8
           : dtype == TR_U32 || dtype == TR_I32 || dtype == TR_F32 ? 4
           : dtype <= TR_I8                                        ? 1
                                                                   : 2;
}

TR_CONSTANT int top_bit(unsigned set)
{
    return set > 1 ? 1 + top_bit(set >> 1) : 0;
}

// Has bit n if some dtype has n bytes.
TR_CONSTANT unsigned sizes_of(tr_dtype_set set)
{
    return set ? 1U << size_of(top_bit(set)) | sizes_of(set ^ 1U << top_bit(set)) : 0;
}

template <int VALUE> struct known {
    static constexpr int value = VALUE;
};

// Calls act(known<value>()), for a value that is in the bit set.
template <unsigned SET, class Act> TR_DEVICE void dispatch(int value, Act act)
{
    constexpr int TOP = top_bit(SET);
    if constexpr (SET == 1U << TOP)
        act(known<TOP>());
    else if (value == TOP)
        act(known<TOP>());
    else
        dispatch<(SET ^ 1U << TOP)>(value, act);
}

template <class T, int DTYPE> TR_DEVICE T decode(unit<size_of(DTYPE)> bits)
{
    if constexpr (DTYPE == TR_BOOL)
        return bits != 0;
    else if constexpr (DTYPE == TR_F16)
        return __half2float(__ushort_as_half(bits));
    else if constexpr (DTYPE == TR_BF16)
        return __uint_as_float(uint32_t(bits) << 16);
    else if constexpr (DTYPE == TR_F32)
        return __uint_as_float(bits);
    else if constexpr (DTYPE == TR_F64)
        return T(__longlong_as_double(int64_t(bits)));
    else if constexpr (TR_SET(DTYPE) & TR_SIGNED)
        return T(std::make_signed_t<decltype(bits)>(bits));
    else
        return T(bits);
}

// A float that rounds to 16 bits as the value itself would.
template <class T> TR_DEVICE float unrounded(T value)
{
    if constexpr (std::is_same_v<T, float>)
        return value;
    else if constexpr (std::is_same_v<T, double>)
        return tr_f64_to_odd_f32(value);
    else if constexpr (std::is_signed_v<T>)
        return tr_f64_to_odd_f32(tr_i64_to_odd_f64(value));
    else
        return tr_f64_to_odd_f32(tr_u64_to_odd_f64(value));
}

template <int DTYPE, class T> TR_DEVICE unit<size_of(DTYPE)> encode(T value)
{
    using bits = unit<size_of(DTYPE)>;
    if constexpr (DTYPE == TR_BOOL)
        return value != 0;
    else if constexpr (DTYPE == TR_F16)
        return __half_as_ushort(__float2half_rn(unrounded(value)));
    else if constexpr (DTYPE == TR_BF16)
        return __bfloat16_as_ushort(__float2bfloat16_rn(unrounded(value)));
    else if constexpr (DTYPE == TR_F32)
        return __float_as_uint(float(value));
    else if constexpr (DTYPE == TR_F64)
        return bits(__double_as_longlong(double(value)));
    else if constexpr (std::is_integral_v<T>)
        return bits(value);
    else if constexpr (DTYPE == TR_U64)
        return tr_f64_to_u64(value);
    else if constexpr (DTYPE == TR_I64)
        return bits(tr_f64_to_i64(value));
    else if constexpr (DTYPE == TR_U32)
        return tr_f64_to_u32(value);
    else if constexpr (std::is_same_v<T, float>)
        return bits(tr_f32_to_i32(value));
    else
        return bits(tr_f64_to_i32(value));
}

template <tr_dtype_set SET, class T> TR_DEVICE T load_one(tr_dtype dtype, const char *address)
{
    T value;
    dispatch<SET>(dtype, [&](auto is) {
        constexpr int DTYPE = decltype(is)::value;
        value = decode<T, DTYPE>(peek<unit<size_of(DTYPE)>>(address));
    });
    return value;
}

template <tr_dtype_set SET, class T>
TR_DEVICE void store_one(tr_dtype dtype, char *address, T value)
{
    dispatch<SET>(dtype, [&](auto is) { poke(address, encode<decltype(is)::value>(value)); });
}

// Where a chunk's elements lie. Only the first `count` exist.
struct run {
    char *first;
    int64_t step;
    int count;
    bool is_vector; // they all exist, are dense, and are aligned to their size or to 16 bytes

    __device__ __forceinline__ char *at(int k) const
    {
        return first + k * step;
    }
};

// The bits of N elements in registers, as a dense run has them in memory.
template <tr_dtype_set SET, int N> struct raw {
    uint32_t word[N * top_bit(sizes_of(SET)) / 4];

    template <int SIZE> __device__ __forceinline__ unit<SIZE> get(int k) const
    {
        if constexpr (SIZE == 8)
            return uint64_t(word[2 * k + 1]) << 32 | word[2 * k];
        else
            return unit<SIZE>(word[k * SIZE / 4] >> (k * SIZE % 4 * 8));
    }

    // In the order of k.
    template <int SIZE> __device__ __forceinline__ void put(int k, unit<SIZE> bits)
    {
        if constexpr (SIZE == 8) {
            word[2 * k] = uint32_t(bits);
            word[2 * k + 1] = uint32_t(bits >> 32);
        } else {
            int shift = k * SIZE % 4 * 8;
            word[k * SIZE / 4] = (shift ? word[k * SIZE / 4] : 0) | uint32_t(bits) << shift;
        }
    }

    template <int BYTES> __device__ __forceinline__ void read(const char *address)
    {
        if constexpr (BYTES == 4) {
            word[0] = peek<uint32_t>(address);
        } else if constexpr (BYTES == 8) {
            put<8>(0, peek<uint64_t>(address));
        } else {
#pragma unroll
            for (int i = 0; i < BYTES / 4; i += 4) {
                uint4 four = peek<uint4>(address + 4 * i);
                word[i] = four.x, word[i + 1] = four.y, word[i + 2] = four.z, word[i + 3] = four.w;
            }
        }
    }

    template <int BYTES> __device__ __forceinline__ void write(char *address) const
    {
        if constexpr (BYTES < 16) {
            poke(address, get<BYTES>(0));
        } else {
#pragma unroll
            for (int i = 0; i < BYTES / 4; i += 4)
                poke(address + 4 * i, uint4{word[i], word[i + 1], word[i + 2], word[i + 3]});
        }
    }
};

// A load in two halves, so that several can be under way before the first is needed. Missing
// elements are 0.
template <tr_dtype_set SET, int N, class Places>
TR_DEVICE void fetch(raw<SET, N> &bits, tr_dtype dtype, const Places &places)
{
    dispatch<sizes_of(SET)>(int(tr_dtype_size(dtype)), [&](auto size) {
        constexpr int SIZE = decltype(size)::value;
        if (places.is_vector) {
            bits.template read<N * SIZE>(places.at(0));
        } else {
#pragma unroll
            for (int k = 0; k < N; k++)
                bits.template put<SIZE>(k, k < places.count ? peek<unit<SIZE>>(places.at(k))
                                                            : unit<SIZE>(0));
        }
    });
}

template <tr_dtype_set SET, class T, int N>
TR_DEVICE void unpack(T (&x)[N], tr_dtype dtype, const raw<SET, N> &bits)
{
    dispatch<SET>(dtype, [&](auto is) {
        constexpr int DTYPE = decltype(is)::value;
#pragma unroll
        for (int k = 0; k < N; k++)
            x[k] = decode<T, DTYPE>(bits.template get<size_of(DTYPE)>(k));
    });
}

template <tr_dtype_set SET, class T, int N>
TR_DEVICE void pack(raw<SET, N> &bits, tr_dtype dtype, const T (&x)[N])
{
    dispatch<SET>(dtype, [&](auto is) {
        constexpr int DTYPE = decltype(is)::value;
#pragma unroll
        for (int k = 0; k < N; k++)
            bits.template put<size_of(DTYPE)>(k, encode<DTYPE>(x[k]));
    });
}

template <tr_dtype_set SET, class T, int N, class Places>
TR_DEVICE void load(T (&x)[N], tr_dtype dtype, const Places &places)
{
    raw<SET, N> bits = {};
    fetch(bits, dtype, places);
    unpack(x, dtype, bits);
}

template <tr_dtype_set SET, class T, int N, class Places>
TR_DEVICE void store(const T (&x)[N], tr_dtype dtype, const Places &places)
{
    raw<SET, N> bits = {};
    pack(bits, dtype, x);
    dispatch<sizes_of(SET)>(int(tr_dtype_size(dtype)), [&](auto size) {
        constexpr int SIZE = decltype(size)::value;
        if (places.is_vector) {
            bits.template write<N * SIZE>(places.at(0));
        } else {
#pragma unroll
            for (int k = 0; k < N; k++)
                if (k < places.count)
                    poke(places.at(k), bits.template get<SIZE>(k));
        }
    });
}
