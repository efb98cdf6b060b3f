#include "backend/cuda/kernels/window.h"

#include "backend/cuda/kernels/order.cuh"
#include "backend/cuda/kernels/team.cuh"

namespace
{

constexpr int AXES = TR_CUDA_SPATIAL_AXES;
enum { OUT, X, WEIGHTS, BIAS, PLACES, CHANNEL = PLACES + AXES, OPERANDS };
static_assert(int(OPERANDS) == int(TR_CUDA_WINDOW_OPERANDS));
using args = tr_cuda_window_args;

struct output {
    char *data[OPERANDS];

    __device__ __forceinline__ int64_t place(int operand) const
    {
        return int64_t(reinterpret_cast<uintptr_t>(data[operand]));
    }
};

// A spatial tap, in the first channel.
struct tap {
    const char *x, *weight;
    bool is_inside;
};

// Leaves in `number` what is beyond the spatial axes.
TR_DEVICE tap take_tap(uint32_t &number, const args &a, const output &o)
{
    tap found = {o.data[X] + number * a.tap_bytes, o.data[WEIGHTS], true};
#pragma unroll
    for (int k = AXES - 1; k >= 0; k--) {
        const tr_cuda_window_axis &axis = a.axis[k];
        const int64_t index = take_index(number, axis.taps);
        const int64_t offset = index * axis.dilation - axis.before;
        int64_t place = o.place(PLACES + k) - offset;
        if (a.kind != TR_CUDA_TRANSPOSED)
            place = o.place(PLACES + k) * axis.stride + offset;
        else if (axis.stride != 1)
            place = place % axis.stride == 0 ? place / axis.stride : -1;
        found.is_inside &= place >= 0 && place < axis.extent;
        found.x += (found.is_inside ? place : 0) * axis.x_bytes;
        found.weight += index * axis.weight_bytes;
    }
    return found;
}

TR_DEVICE double join(double first, double second, const args &a)
{
    if (a.kind != TR_CUDA_POOL_MAX)
        return first + second;
    return beats(second, first, false) ? second : first;
}

// Joins the tap in each channel to the result. Only a few terms at a time are added up in T.
template <class T> TR_DEVICE double join_channels(double result, tap t, const args &a)
{
    const bool has_weights = a.nest.data[WEIGHTS];
    const uint32_t channels = a.channel.taps.extent;
    for (uint32_t first = 0; first < channels; first += CHUNK) {
        T sum = 0;
#pragma unroll 4
        for (uint32_t c = first; c < min(first + CHUNK, channels); c++) {
            T x = t.is_inside ? load_one<HELD_BY<T>, T>(a.dtype[X], t.x + c * a.channel.x_bytes)
                              : T(a.padding);
            if (has_weights)
                sum = fma(x,
                          load_one<HELD_BY<T>, T>(a.dtype[WEIGHTS],
                                                  t.weight + c * a.channel.weight_bytes),
                          sum);
            else
                result = join(result, x, a);
        }
        result += has_weights ? sum : 0;
    }
    return result;
}

TR_DEVICE double divisor_of(const args &a, const output &o)
{
    double count = 1;
#pragma unroll
    for (int k = 0; k < AXES; k++) {
        const tr_cuda_window_axis &axis = a.axis[k];
        const int64_t first = o.place(PLACES + k) * axis.stride - axis.before;
        const int64_t end =
            tr_min64(first + axis.taps.extent, axis.extent + a.counts_padding * axis.after);
        count *= double(end - (a.counts_padding ? first : tr_max64(first, 0)));
    }
    return a.divisor != 0 ? a.divisor : count;
}

template <class T> TR_KERNEL_FOR(2) void fold_windows(TR_ARGUMENTS(args) a)
{
    const team crew = {0, a.team_bits};
    for (uint32_t group = blockIdx.x; group < crew.groups(a.nest.points); group += gridDim.x) {
        const bool exists = crew.line_in(group) < a.nest.points;
        output o;
        address_point(o.data, a.nest, exists ? crew.line_in(group) : 0);
        double result = a.kind == TR_CUDA_POOL_MAX ? -INFINITY : 0;
        for (uint32_t number = crew.member(); exists && number < a.spatial_taps;
             number += crew.members()) {
            uint32_t rest = number;
            const tap t = take_tap(rest, a, o);
            if (t.is_inside || a.kind != TR_CUDA_TRANSPOSED)
                result = join_channels<T>(result, t, a);
        }
        result =
            fold(crew, result, [&](double first, double second) { return join(first, second, a); });
        if (!exists || crew.member() != 0)
            continue;
        result = join(a.nest.data[BIAS] ? load_one<HELD_BY<T>, T>(a.dtype[BIAS], o.data[BIAS])
                                        : a.padding,
                      result, a);
        if (a.kind == TR_CUDA_POOL_AVERAGE)
            result /= divisor_of(a, o);
        store_one<REALS>(a.dtype[OUT], o.data[OUT], result);
    }
}

template <class Unit> TR_KERNEL_FOR(4) void unfold_windows(TR_ARGUMENTS(args) a)
{
    for (uint32_t point = first_point(); point < a.nest.points; point += grid_points()) {
        output o;
        address_point(o.data, a.nest, point);
        uint32_t channel = uint32_t(o.place(CHANNEL));
        const tap t = take_tap(channel, a, o);
        poke(o.data[OUT], t.is_inside ? peek<Unit>(t.x + channel * a.channel.x_bytes) : Unit{});
    }
}

} // namespace

cudaError_t tr_cuda_launch_window(tr_cuda_grid grid, const tr_cuda_window_args *a)
{
    if (a->kind == TR_CUDA_UNFOLD)
        return with_unit(tr_dtype_size(a->compute),
                         [&](auto u) { return launch(unfold_windows<decltype(u)>, grid, a); });
    return launch(a->compute == TR_F64 ? fold_windows<double> : fold_windows<float>, grid, a);
}
