#include "backend/cuda/kernels/row.h"
#include "backend/cuda/kernels/team.cuh"

enum { OUT, GRAD, IN, CENTER, SCALE, WEIGHT, OPERANDS };
static_assert(int(WEIGHT) == int(TR_CUDA_ROW_GRAD_WEIGHT));

// The weighted gradient and the normalised input.
template <class T, bool IS_NORM> struct terms {
    T g[CHUNK], x[CHUNK];

    __device__ __forceinline__ terms(const line_of<OPERANDS> &line, chunk c, T center, T scale)
    {
        line.read(g, GRAD, c);
        line.read(x, IN, c);
#pragma unroll
        for (T &each : x)
            each = (each - center) * scale;
        if (!IS_NORM || !line.has(WEIGHT))
            return;
        T weight[CHUNK];
        line.read(weight, WEIGHT, c);
#pragma unroll
        for (int k = 0; k < CHUNK; k++)
            g[k] *= weight[k];
    }
};

template <class T, bool IS_NORM>
TR_KERNEL_FOR(sizeof(T) == 8 ? 2 : 3)
void differentiate_lines(TR_ARGUMENTS(tr_cuda_row_args) a)
{
    for (uint32_t group = blockIdx.x; group < groups_of(a.lines); group += gridDim.x) {
        const line_of<OPERANDS> line(a.lines, group);
        const T center = IS_NORM && line.has(CENTER) ? line.template read_own<T>(CENTER) : 0;
        const T scale = IS_NORM ? line.template read_own<T>(SCALE) : 1;
        double sum = 0, dot = 0;
        line.walk([&](chunk c) {
            const terms<T, IS_NORM> of(line, c, center, scale);
            for_each(c, [&](int k) {
                sum += of.g[k];
                dot += double(of.g[k]) * of.x[k];
            });
        });
        const double count = IS_NORM ? double(a.lines.length) : 1;
        const T along = T(add_up(line.crew, dot) / count);
        const T level =
            a.is_logarithmic || line.has(CENTER) ? T(add_up(line.crew, sum) / count) : 0;
        line.walk([&](chunk c) {
            terms<T, IS_NORM> of(line, c, center, scale);
#pragma unroll
            for (int k = 0; k < CHUNK; k++) {
                const T g = of.g[k], x = of.x[k];
                of.g[k] = IS_NORM            ? scale * fma(-x, along, g - level)
                          : a.is_logarithmic ? fma(-exp(x), level, g)
                                             : x * (g - along);
            }
            line.write(of.g, OUT, c);
        });
    }
}

cudaError_t tr_cuda_launch_row_grad(tr_cuda_grid grid, const tr_cuda_row_args *a)
{
    if (a->lines.nest.data[SCALE])
        return launch(a->is_wide ? differentiate_lines<double, true>
                                 : differentiate_lines<float, true>,
                      grid, a);
    return launch(a->is_wide ? differentiate_lines<double, false>
                             : differentiate_lines<float, false>,
                  grid, a);
}
