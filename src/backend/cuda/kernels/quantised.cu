#include "backend/cuda/kernels/quantised.h"

#include "backend/cuda/kernels/team.cuh"

namespace
{

enum { OUT, A, WEIGHTS, SCALE, BIAS, OPERANDS };
using args = tr_cuda_quantised_args;
using column = line_of<OPERANDS>;
constexpr int SPAN = TR_CUDA_SPAN;

// TR_CUDA_SPAN weights of BITS bits each. Missing ones are 0.
template <int BITS> struct span {
    static constexpr int IN_WORD = 32 / BITS;
    static constexpr uint32_t MASK = (1U << BITS) - 1;
    raw<TR_SET(TR_U8), SPAN *BITS / 8> bits = {};

    TR_DEVICE const char *byte_of(const char *address)
    {
        return reinterpret_cast<const char *>(reinterpret_cast<uintptr_t>(address) / (8 / BITS));
    }

    __device__ __forceinline__ span(const args &a, const column &c, int64_t first)
    {
        const int64_t step = a.columns.step[WEIGHTS];
        const char *start = c.data[WEIGHTS] + first * step;
        const int count = int(tr_min64(c.length - first, SPAN));
        if (a.has_whole_spans && count == SPAN) {
            bits.template read<SPAN * BITS / 8>(byte_of(start));
            return;
        }
#pragma unroll
        for (int k = 0; k < SPAN; k++) {
            const char *address = start + k * step;
            uint32_t byte = k < count ? peek<uint8_t>(byte_of(address)) : 0;
            int shift = int(reinterpret_cast<uintptr_t>(address) % (8 / BITS)) * BITS;
            bits.word[k / IN_WORD] |= (byte >> shift & MASK) << (k % IN_WORD * BITS);
        }
    }

    // The weight goes into the last bits of 2^23, which is quicker than a conversion.
    __device__ __forceinline__ float operator[](int k) const
    {
        constexpr uint32_t SIGN = 1U << (BITS - 1);
        uint32_t field = bits.word[k / IN_WORD] >> (k % IN_WORD * BITS) & MASK;
        return __uint_as_float(field ^ (0x4b000000 | SIGN)) - (0x1p23F + SIGN);
    }
};

// Calls visit(weights, scale, place of the first) for this member's spans.
template <int BITS, class Visit>
TR_DEVICE void walk_spans(const args &a, const column &c, Visit visit)
{
    const uint32_t spans = uint32_t(tr_ceil_div(c.length, SPAN));
    for (uint32_t number = c.crew.member(); number < spans; number += c.crew.members()) {
        const char *scale =
            c.data[SCALE] + number / uint32_t(a.spans_in_group) * a.columns.step[SCALE];
        int64_t first = int64_t(number) * SPAN;
        visit(span<BITS>(a, c, first),
              c.has(SCALE) ? load_one<NARROW_FLOATS, float>(a.columns.dtype[SCALE], scale) : 1.0F,
              first);
    }
}

TR_DEVICE chunk chunk_from(const column &c, int64_t first)
{
    return {first, 1, int(tr_min64(c.length - first, CHUNK))};
}

template <int BITS, int ROWS> TR_KERNEL void multiply_columns(TR_ARGUMENTS(args) a)
{
    for (uint32_t group = blockIdx.x; group < groups_of(a.columns); group += gridDim.x) {
        const column c(a.columns, group);
        float sum[ROWS] = {};
        walk_spans<BITS>(a, c, [&](const span<BITS> &weights, float scale, int64_t first) {
#pragma unroll
            for (int row = 0; row < ROWS; row++) {
                if (row >= a.rows)
                    break;
                float dot = 0;
#pragma unroll
                for (int part = 0; part < SPAN; part += CHUNK) {
                    run places = c.places(A, chunk_from(c, first + part));
                    places.first += row * a.row_bytes[A];
                    float x[CHUNK];
                    load<NARROW_FLOATS>(x, a.columns.dtype[A], places);
#pragma unroll
                    for (int k = 0; k < CHUNK; k++)
                        dot = fma(x[k], weights[part + k], dot);
                }
                sum[row] = fma(dot, scale, sum[row]);
            }
        });
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            float total = add_up(c.crew, sum[row]);
            if (row >= a.rows || !c.leads())
                continue;
            if (c.has(BIAS))
                total += load_one<NARROW_FLOATS, float>(a.columns.dtype[BIAS],
                                                        c.data[BIAS] + row * a.row_bytes[BIAS]);
            store_one<NARROW_FLOATS>(a.columns.dtype[OUT], c.data[OUT] + row * a.row_bytes[OUT],
                                     total);
        }
    }
}

template <int BITS> TR_KERNEL void expand_columns(TR_ARGUMENTS(args) a)
{
    for (uint32_t group = blockIdx.x; group < groups_of(a.columns); group += gridDim.x) {
        const column c(a.columns, group);
        walk_spans<BITS>(a, c, [&](const span<BITS> &weights, float scale, int64_t first) {
#pragma unroll
            for (int part = 0; part < SPAN; part += CHUNK) {
                float x[CHUNK];
#pragma unroll
                for (int k = 0; k < CHUNK; k++)
                    x[k] = weights[part + k] * scale;
                c.write(x, OUT, chunk_from(c, first + part));
            }
        });
    }
}

} // namespace

cudaError_t tr_cuda_launch_quantised(tr_cuda_grid grid, const tr_cuda_quantised_args *a)
{
    constexpr int ROWS = TR_CUDA_PRODUCT_ROWS;
    if (a->rows == 1)
        return launch(a->has_nibbles ? multiply_columns<4, 1> : multiply_columns<8, 1>, grid, a);
    return launch(a->has_nibbles ? multiply_columns<4, ROWS> : multiply_columns<8, ROWS>, grid, a);
}

cudaError_t tr_cuda_launch_expand(tr_cuda_grid grid, const tr_cuda_quantised_args *a)
{
    return launch(a->has_nibbles ? expand_columns<4> : expand_columns<8>, grid, a);
}
