#include "backend/cuda/kernels/scatter.h"

#include "backend/cuda/kernels/chunk.cuh"
#include "backend/cuda/kernels/order.cuh"

namespace
{

enum { TARGET, SOURCE, INDEX, ORDER, POSITION, OPERANDS };
static_assert(int(OPERANDS) == int(TR_CUDA_SCATTER_OPERANDS));
using args = tr_cuda_scatter_args;

// A line's updates, counted in its order if it has one.
struct updates {
    const args &a;
    char *start[OPERANDS];

    __device__ __forceinline__ const char *element(int operand, int64_t j) const
    {
        int64_t place = a.nest.data[ORDER] ? peek<int32_t>(start[ORDER] + j * a.step[ORDER]) : j;
        return start[operand] + place * a.step[operand];
    }

    __device__ __forceinline__ int64_t entry(int64_t j) const
    {
        return peek_index(element(INDEX, j), a.has_wide_indices);
    }

    // Where the sorted updates of one entry end, in steps that grow and then shrink.
    __device__ __forceinline__ int64_t end_of(int64_t first, int64_t own) const
    {
        int64_t last = first;
        int64_t stride = 1;
        for (; last + stride < a.length && entry(last + stride) == own; stride *= 2)
            last += stride;
        while (stride /= 2)
            if (last + stride < a.length && entry(last + stride) == own)
                last += stride;
        return last + 1;
    }
};

template <class Unit> struct replacing {
    TR_DEVICE void apply(char *place, const updates &u, int64_t, int64_t end)
    {
        poke(place, peek<Unit>(u.element(SOURCE, end - 1)));
    }
};

template <int DTYPE> struct updating {
    using bits = unit<size_of(DTYPE)>;
    using number =
        std::conditional_t<(TR_SET(DTYPE) & TR_FLOATS) != 0,
                           std::conditional_t<DTYPE == TR_F64, double, float>,
                           std::conditional_t<(TR_SET(DTYPE) & TR_SIGNED) != 0, int64_t, uint64_t>>;
    using wrapping = std::conditional_t<std::is_integral_v<number>, uint64_t, number>;

    TR_DEVICE bits updated(bits kept, bits next, tr_cuda_update update)
    {
        number x = decode<number, DTYPE>(kept);
        number y = decode<number, DTYPE>(next);
        if (update == TR_CUDA_ADD)
            return encode<DTYPE>(wrapping(x) + wrapping(y));
        if (update == TR_CUDA_MULTIPLY)
            return encode<DTYPE>(wrapping(x) * wrapping(y));
        return beats(y, x, update == TR_CUDA_KEEP_SMALLEST) ? next : kept;
    }

    TR_DEVICE void apply(char *place, const updates &u, int64_t first, int64_t end)
    {
        bits kept = peek<bits>(place);
#pragma unroll 4
        for (int64_t j = first; j < end; j++)
            kept = updated(kept, peek<bits>(u.element(SOURCE, j)), u.a.update);
        poke(place, kept);
    }
};

template <class Update> TR_KERNEL_FOR(4) void scatter_points(TR_ARGUMENTS(args) a)
{
    const bool is_sorted = a.nest.data[ORDER];
    for (uint32_t point = first_point(); point < a.nest.points; point += grid_points()) {
        updates u = {a, {}};
        address_point(u.start, a.nest, point);
        const int64_t position = int64_t(reinterpret_cast<uintptr_t>(u.start[POSITION]));
#pragma unroll
        for (int i = SOURCE; i <= ORDER; i++)
            u.start[i] -= position * a.step[i];
        for (int64_t j = position; j < (is_sorted ? position + 1 : a.length); j++) {
            int64_t entry = u.entry(j);
            if (uint64_t(entry) >= uint64_t(a.limit))
                raise_fault(a.alarm, TR_FAULT_BAD_INDEX, entry, a.limit);
            else if (!is_sorted || j == 0 || u.entry(j - 1) != entry)
                Update::apply(u.start[TARGET] + entry * a.entry_bytes, u, j,
                              is_sorted ? u.end_of(j, entry) : j + 1);
        }
    }
}

template <int DTYPE> cudaError_t launch_from(tr_cuda_grid grid, const args *a)
{
    if constexpr (DTYPE != TR_BOOL)
        if (a->dtype != DTYPE)
            return launch_from<DTYPE - 1>(grid, a);
    return launch(scatter_points<updating<DTYPE>>, grid, a);
}

} // namespace

cudaError_t tr_cuda_launch_replace(tr_cuda_grid grid, const tr_cuda_scatter_args *a, int64_t unit)
{
    return with_unit(
        unit, [&](auto u) { return launch(scatter_points<replacing<decltype(u)>>, grid, a); });
}

cudaError_t tr_cuda_launch_update(tr_cuda_grid grid, const tr_cuda_scatter_args *a)
{
    return launch_from<TR_F64>(grid, a);
}
