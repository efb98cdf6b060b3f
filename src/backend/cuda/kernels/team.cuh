// The threads that share a line (tr_cuda_lines), and the chunks in which they walk it.
#pragma once

#include "backend/cuda/kernels/chunk.cuh"

constexpr unsigned WHOLE_WARP = 0xffffffff;
constexpr int CHUNK = TR_CUDA_CHUNK;

struct team {
    int first_bit, end_bit;

    __device__ __forceinline__ int bits() const
    {
        return end_bit - first_bit;
    }

    __device__ __forceinline__ int members() const
    {
        return 1 << bits();
    }

    __device__ __forceinline__ int member() const
    {
        return int(threadIdx.x >> first_bit) & (members() - 1);
    }

    // A block takes a group of lines, one for each of its teams.
    __device__ __forceinline__ uint32_t groups(uint32_t lines) const
    {
        return ((lines - 1) >> (TR_CUDA_THREAD_BITS - bits())) + 1;
    }

    __device__ __forceinline__ uint32_t line_in(uint32_t group) const
    {
        uint32_t own = first_bit ? threadIdx.x & ((1U << first_bit) - 1) : threadIdx.x >> end_bit;
        return group << (TR_CUDA_THREAD_BITS - bits()) | own;
    }
};

template <class T> TR_DEVICE T swap_across(T value, int lane_bit)
{
    uint32_t word[sizeof(T) / 4];
    memcpy(word, &value, sizeof word);
#pragma unroll
    for (uint32_t &each : word)
        each = __shfl_xor_sync(WHOLE_WARP, each, 1 << lane_bit);
    memcpy(&value, word, sizeof word);
    return value;
}

// Gives every member the combination of all their values, in their order, and calls earlier(v)
// with combinations of those before it, the nearest first. The whole block must call it.
template <class T, class Combine, class Earlier>
TR_DEVICE T combine_team(team t, T value, Combine combine, Earlier earlier)
{
    for (int bit = t.first_bit; bit < min(t.end_bit, int(TR_CUDA_WARP_BITS)); bit++) {
        T other = swap_across(value, bit);
        bool is_later = threadIdx.x >> bit & 1;
        if (is_later)
            earlier(other);
        value = combine(is_later ? other : value, is_later ? value : other);
    }
    int low = max(t.first_bit, int(TR_CUDA_WARP_BITS));
    if (t.end_bit <= low)
        return value;
    __shared__ T held[TR_CUDA_THREADS];
    held[threadIdx.x] = value;
    __syncthreads();
    int warps = 1 << (t.end_bit - low);
    int own = int(threadIdx.x >> low) & (warps - 1);
    const T *first = &held[int(threadIdx.x) - (own << low)];
    value = *first;
    for (int warp = 1; warp < warps; warp++) {
        if (warp == own)
            earlier(value);
        value = combine(value, first[warp << low]);
    }
    __syncthreads();
    return value;
}

template <class T, class Combine> TR_DEVICE T fold(team t, T value, Combine combine)
{
    return combine_team(t, value, combine, [](T) {});
}

template <class T> TR_DEVICE T add_up(team t, T value)
{
    return fold(t, value, [](T a, T b) { return a + b; });
}

// A member's share of a stretch of a line: the places first, first + gap, ...
struct chunk {
    int64_t first;
    int gap, count;
};

// One line of the first few operands. A team that has no line sees an empty one.
template <int OPERANDS> struct line_of {
    const tr_cuda_lines &all;
    team crew;
    uint32_t number;
    int64_t length;
    char *data[OPERANDS];

    __device__ __forceinline__ line_of(const tr_cuda_lines &lines, uint32_t group)
        : all(lines), crew{lines.first_bit, lines.end_bit}, number(crew.line_in(group)),
          length(number < lines.nest.points ? lines.length : 0)
    {
        address_point(data, lines.nest, length ? number : 0);
    }

    __device__ __forceinline__ bool has(int operand) const
    {
        return all.nest.data[operand];
    }

    // Whether this thread is the one to write the line's own results.
    __device__ __forceinline__ bool leads() const
    {
        return length && crew.member() == 0;
    }

    __device__ __forceinline__ int stretch() const
    {
        return CHUNK << crew.bits();
    }

    // `start` is a multiple of the stretch.
    __device__ __forceinline__ chunk chunk_at(int64_t start) const
    {
        int gap_bits = all.is_consecutive ? 0 : crew.bits();
        int64_t first = start + crew.member() * (all.is_consecutive ? CHUNK : 1);
        int64_t left = ((length - first - 1) >> gap_bits) + 1;
        return {first, 1 << gap_bits, int(tr_max64(tr_min64(left, CHUNK), 0))};
    }

    // Calls visit(chunk) for this member's chunks of [begin, end) that are not empty.
    template <class Visit>
    __device__ __forceinline__ void walk(int64_t begin, int64_t end, Visit visit) const
    {
        for (int64_t start = begin; start < end; start += stretch()) {
            chunk c = chunk_at(start);
            if (c.count == 0)
                return;
            visit(c);
        }
    }

    template <class Visit> __device__ __forceinline__ void walk(Visit visit) const
    {
        walk(0, length, visit);
    }

    __device__ __forceinline__ run places(int i, chunk c) const
    {
        char *start = nullptr; // indexing by a variable would move `data` out of the registers
#pragma unroll
        for (int each = 0; each < OPERANDS; each++)
            start = each == i ? data[each] : start;
        return {start + c.first * all.step[i], c.gap * all.step[i], c.count,
                (all.dense >> i & 1) && c.gap == 1 && c.count == CHUNK};
    }

    template <class T> __device__ __forceinline__ void read(T (&x)[CHUNK], int i, chunk c) const
    {
        load<HELD_BY<T>>(x, all.dtype[i], places(i, c));
    }

    template <class T>
    __device__ __forceinline__ void write(const T (&x)[CHUNK], int i, chunk c) const
    {
        store<HELD_BY<T>>(x, all.dtype[i], places(i, c));
    }

    // For an operand with one element for each line. Writing an absent one does nothing.
    template <class T> __device__ __forceinline__ T read_own(int i) const
    {
        return load_one<HELD_BY<T>, T>(all.dtype[i], data[i]);
    }

    template <tr_dtype_set SET, class T> __device__ __forceinline__ void write_own(int i, T x) const
    {
        if (has(i) && leads())
            store_one<SET>(all.dtype[i], data[i], x);
    }
};

TR_DEVICE uint32_t groups_of(const tr_cuda_lines &lines)
{
    return team{lines.first_bit, lines.end_bit}.groups(lines.nest.points);
}

// Calls act(k) for the elements that a chunk has.
template <class Act> TR_DEVICE void for_each(chunk c, Act act)
{
#pragma unroll
    for (int k = 0; k < CHUNK; k++)
        if (k < c.count)
            act(k);
}
