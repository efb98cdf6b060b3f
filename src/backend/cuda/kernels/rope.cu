#include "backend/cuda/kernels/rope.h"

#include "backend/cuda/kernels/chunk.cuh"

enum { OUT, X, COS, SIN, OPERANDS };

// One of the two runs that hold the N pairs from `pair` on, in the section at `start`.
template <int N>
TR_DEVICE run run_of(const tr_cuda_rope_args &a, int operand, char *row, int64_t start,
                     int64_t pair, int side)
{
    bool has_neighbours = operand == X ? a.x_has_neighbours : a.others_have_neighbours;
    int64_t first = has_neighbours ? 2 * pair + side * N : pair + side * a.pairs;
    int64_t left = has_neighbours ? 2 * a.pairs - first : a.pairs - pair;
    int64_t step = a.rows.step[operand];
    return {row + (start + first) * step, step, int(tr_min64(left, N)),
            (a.rows.dense >> operand & 1) != 0};
}

// Between two runs of neighbouring pairs, and a run of their first and one of their second
// elements.
template <bool PARTS, class T, int N> TR_DEVICE void shuffle(T (&x)[2][N])
{
    T y[2][N];
#pragma unroll
    for (int k = 0; k < 2 * N; k++) {
        if (PARTS)
            y[k % 2][k / 2] = x[k / N][k % N];
        else
            y[k / N][k % N] = x[k % 2][k / 2];
    }
#pragma unroll
    for (int k = 0; k < 2 * N; k++)
        x[k / N][k % N] = y[k / N][k % N];
}

template <class T, int DTYPE, int N> TR_KERNEL void rotate_pairs(TR_ARGUMENTS(tr_cuda_rope_args) a)
{
    constexpr tr_dtype_set SET = TR_SET(DTYPE);
    const uint32_t points = a.rows.nest.points * a.sections.extent * a.threads.extent;
    for (uint32_t point = first_point(); point < points; point += grid_points()) {
        uint32_t number = point;
        int64_t pair = int64_t(take_index(number, a.threads)) * N;
        int64_t start = take_index(number, a.sections) * 2 * a.pairs;
        char *row[OPERANDS];
        address_point(row, a.rows.nest, number);
        raw<SET, N> bits[OPERANDS][2] = {};
#pragma unroll
        for (int k = 2 * X; k < 2 * OPERANDS; k++)
            fetch(bits[k / 2][k % 2], tr_dtype(DTYPE),
                  run_of<N>(a, k / 2, row[k / 2], start, pair, k % 2));
        T v[OPERANDS][2][N];
#pragma unroll
        for (int i = X; i < OPERANDS; i++) {
            unpack(v[i][0], tr_dtype(DTYPE), bits[i][0]);
            unpack(v[i][1], tr_dtype(DTYPE), bits[i][1]);
            if (i == X ? a.x_has_neighbours : a.others_have_neighbours)
                shuffle<true>(v[i]);
        }
#pragma unroll
        for (int k = 0; k < N; k++) {
            v[OUT][0][k] = fma(v[X][0][k], v[COS][0][k], -v[X][1][k] * v[SIN][0][k]);
            v[OUT][1][k] = fma(v[X][1][k], v[COS][1][k], v[X][0][k] * v[SIN][1][k]);
        }
        if (a.others_have_neighbours)
            shuffle<false>(v[OUT]);
#pragma unroll
        for (int side = 0; side < 2; side++)
            store<SET>(v[OUT][side], tr_dtype(DTYPE),
                       run_of<N>(a, OUT, row[OUT], start, pair, side));
    }
}

cudaError_t tr_cuda_launch_rope(tr_cuda_grid grid, const tr_cuda_rope_args *a)
{
    tr_dtype dtype = a->rows.dtype[OUT];
    return launch(dtype == TR_F16    ? rotate_pairs<float, TR_F16, 8>
                  : dtype == TR_BF16 ? rotate_pairs<float, TR_BF16, 8>
                  : dtype == TR_F32  ? rotate_pairs<float, TR_F32, 4>
                                     : rotate_pairs<double, TR_F64, 4>,
                  grid, a);
}
