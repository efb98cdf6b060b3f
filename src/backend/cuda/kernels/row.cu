#include "backend/cuda/kernels/row.h"

#include "backend/cuda/kernels/team.cuh"

enum { OUT, CENTER, SCALE, SUM, IN, OTHER, WEIGHT, BIAS, OPERANDS };
static_assert(int(BIAS) == int(TR_CUDA_ROW_BIAS));

// The sum of term(x) over a line of the operand.
template <class T, int N, class Term>
TR_DEVICE double sum_of(const line_of<N> &line, int operand, Term term)
{
    double sum = 0;
    line.walk([&](chunk c) {
        T x[CHUNK];
        line.read(x, operand, c);
        for_each(c, [&](int k) { sum += term(x[k]); });
    });
    return add_up(line.crew, sum);
}

template <class T, int N> TR_DEVICE T largest_of(const line_of<N> &line)
{
    T largest = -INFINITY;
    line.walk([&](chunk c) {
        T x[CHUNK];
        line.read(x, IN, c);
        for_each(c, [&](int k) { largest = fmax(largest, x[k]); });
    });
    return fold(line.crew, largest, [](T a, T b) { return fmax(a, b); });
}

template <class T>
TR_KERNEL_FOR(16 / sizeof(T))
void softmax_lines(TR_ARGUMENTS(tr_cuda_row_args) a)
{
    for (uint32_t group = blockIdx.x; group < groups_of(a.lines); group += gridDim.x) {
        const line_of<OTHER + 1> line(a.lines, group);
        T largest = largest_of<T>(line);
        double sum = sum_of<T>(line, IN, [&](T x) { return exp(x - largest); });
        T inverse = T(1 / sum);
        T logarithm = a.is_logarithmic || line.has(OTHER) ? T(log(sum)) : 0;
        double loss = 0;
        line.walk([&](chunk c) {
            T x[CHUNK];
            T label[CHUNK] = {};
            line.read(x, IN, c);
            if (line.has(OTHER)) {
                line.read(label, OTHER, c);
                for_each(c, [&](int k) { loss -= label[k] * (x[k] - largest - logarithm); });
            }
#pragma unroll
            for (int k = 0; k < CHUNK; k++)
                x[k] = a.is_logarithmic ? x[k] - largest - logarithm
                                        : fma(exp(x[k] - largest), inverse, -label[k]);
            line.write(x, OUT, c);
        });
        if (line.has(SCALE))
            line.template write_own<HELD_BY<T>>(SCALE, add_up(line.crew, loss));
    }
}

// Sets x to combine(x, the operand).
template <class T, class Combine>
TR_DEVICE void merge(T (&x)[CHUNK], const line_of<OPERANDS> &line, int operand, chunk c,
                     Combine combine)
{
    if (!line.has(operand))
        return;
    T y[CHUNK];
    line.read(y, operand, c);
#pragma unroll
    for (int k = 0; k < CHUNK; k++)
        x[k] = combine(x[k], y[k]);
}

template <class T> TR_KERNEL void normalise_lines(TR_ARGUMENTS(tr_cuda_row_args) a)
{
    auto add = [](T x, T y) { return x + y; };
    for (uint32_t group = blockIdx.x; group < groups_of(a.lines); group += gridDim.x) {
        const line_of<OPERANDS> line(a.lines, group);
        // From here on the sum is the input. A thread reads back only what it wrote itself.
        if (line.has(SUM))
            line.walk([&](chunk c) {
                T x[CHUNK];
                line.read(x, IN, c);
                merge(x, line, OTHER, c, add);
                line.write(x, SUM, c);
            });
        const int in = line.has(SUM) ? SUM : IN;
        const double count = double(a.lines.length);
        double center = a.is_centered ? sum_of<T>(line, in, [](T x) { return x; }) / count : 0;
        double squares = sum_of<T>(line, in, [&](T x) { return (x - center) * (x - center); });
        double scale = 1 / sqrt(squares / count + a.epsilon);
        // In two parts, since the mean may be large beside the deviations.
        const T high = T(center);
        const T low = isfinite(center) ? T(center - high) : 0;
        const T factor = T(scale);
        line.walk([&](chunk c) {
            T x[CHUNK];
            line.read(x, in, c);
#pragma unroll
            for (int k = 0; k < CHUNK; k++)
                x[k] = (x[k] - high - low) * factor;
            merge(x, line, WEIGHT, c, [](T value, T weight) { return value * weight; });
            merge(x, line, BIAS, c, add);
            line.write(x, OUT, c);
        });
        line.template write_own<HELD_BY<T>>(CENTER, center);
        line.template write_own<HELD_BY<T>>(SCALE, scale);
    }
}

cudaError_t tr_cuda_launch_softmax(tr_cuda_grid grid, const tr_cuda_row_args *a)
{
    return launch(a->is_wide ? softmax_lines<double> : softmax_lines<float>, grid, a);
}

cudaError_t tr_cuda_launch_norm(tr_cuda_grid grid, const tr_cuda_row_args *a)
{
    return launch(a->is_wide ? normalise_lines<double> : normalise_lines<float>, grid, a);
}
