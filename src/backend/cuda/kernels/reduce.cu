// A reduction is a struct with a `state`, and with:
//
//   empty()                    the state of no elements
//   of(x, chunk, line, args)   the state of a chunk whose inputs are x
//   join(a, b, args)           which must not depend on whose elements come first
//   finish(state, line, args)
#include "backend/cuda/kernels/reduce.h"

#include "backend/cuda/kernels/order.cuh"
#include "backend/cuda/kernels/team.cuh"

namespace
{

enum { OUT, SECOND, IN, OTHER, CENTER, SCALE, OPERANDS };
static_assert(int(IN) == int(TR_CUDA_REDUCED_IN));
using args = tr_cuda_reduce_args;
using line = line_of<OPERANDS>;

template <class T> using total_of = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;

template <class T> struct sums {
    using state = total_of<T>;

    TR_DEVICE state empty()
    {
        return 0;
    }

    // Missing elements are 0.
    TR_DEVICE state of(const T (&x)[CHUNK], chunk, const line &, const args &a)
    {
        state sum = 0;
#pragma unroll
        for (T each : x) {
            state term = a.reduction == TR_CUDA_NANSUM && each != each ? 0 : each;
            sum += a.reduction == TR_CUDA_SQUARES ? term * term : term;
        }
        return sum;
    }

    TR_DEVICE state join(state first, state second, const args &)
    {
        return first + second;
    }

    TR_DEVICE void finish(state sum, const line &l, const args &a)
    {
        if constexpr (!std::is_integral_v<T>)
            sum = a.reduction == TR_CUDA_SQUARES ? sqrt(sum) : sum / a.divisor;
        l.write_own<REALS>(OUT, sum);
    }
};

struct norms : sums<double> {
    TR_DEVICE state of(const double (&x)[CHUNK], chunk c, const line &, const args &a)
    {
        state sum = 0;
        for_each(c, [&](int k) {
            sum += a.order == 0 ? x[k] != 0 : a.order == 1 ? fabs(x[k]) : power(x[k], a.order);
        });
        return sum;
    }

    TR_DEVICE void finish(state sum, const line &l, const args &a)
    {
        l.write_own<REALS>(OUT, a.order == 0 || a.order == 1 ? sum : power(sum, 1 / a.order));
    }

    static __device__ __noinline__ double power(double x, double order)
    {
        return pow(fabs(x), order);
    }
};

template <class T> struct products {
    using state = total_of<T>;

    TR_DEVICE state empty()
    {
        return 1;
    }

    TR_DEVICE state of(const T (&x)[CHUNK], chunk c, const line &, const args &)
    {
        state product = 1;
        for_each(c, [&](int k) { product *= state(x[k]); });
        return product;
    }

    TR_DEVICE state join(state first, state second, const args &)
    {
        return first * second;
    }

    TR_DEVICE void finish(state product, const line &l, const args &)
    {
        l.write_own<REALS>(OUT, product);
    }
};

template <class T> struct extremes {
    using state = candidate<T>;

    TR_DEVICE state empty()
    {
        return {0, NOWHERE};
    }

    TR_DEVICE state of(const T (&x)[CHUNK], chunk c, const line &, const args &a)
    {
        T best = 0;
        int found = 0;
        for_each(c, [&](int k) {
            T value = x[k];
            if constexpr (!std::is_integral_v<T>)
                value = a.takes_magnitudes ? fabs(value) : value;
            if (k == 0 || beats(value, best, a.is_smallest))
                best = value, found = k;
        });
        return {best, c.first + found * c.gap};
    }

    TR_DEVICE state join(state first, state second, const args &a)
    {
        bool is_second =
            beats(second.value, first.value, a.is_smallest) ||
            (!beats(first.value, second.value, a.is_smallest) && second.place < first.place);
        return first.place == NOWHERE || (second.place != NOWHERE && is_second) ? second : first;
    }

    TR_DEVICE void finish(state best, const line &l, const args &a)
    {
        if (a.gives_place) {
            l.write_own<REALS>(OUT, best.place);
            l.write_own<REALS>(SECOND, best.value);
        } else {
            l.write_own<REALS>(OUT, best.value);
        }
    }
};

template <class T> struct exponentials {
    struct state {
        double largest, sum; // of exp(x - largest); of no account unless the largest is finite
    };

    TR_DEVICE state empty()
    {
        return {-INFINITY, 0};
    }

    TR_DEVICE state of(const T (&x)[CHUNK], chunk c, const line &, const args &)
    {
        T largest = x[0];
        for_each(c, [&](int k) { largest = beats(x[k], largest, false) ? x[k] : largest; });
        double sum = 0;
        for_each(c, [&](int k) { sum += exp(x[k] - largest); });
        return {largest, sum};
    }

    TR_DEVICE state join(state first, state second, const args &)
    {
        bool is_second = beats(second.largest, first.largest, false);
        state high = is_second ? second : first;
        state low = is_second ? first : second;
        if (isfinite(low.largest))
            high.sum += low.sum * exp(low.largest - high.largest);
        return high;
    }

    TR_DEVICE void finish(state all, const line &l, const args &)
    {
        l.write_own<REALS>(OUT, isfinite(all.largest) ? all.largest + log(all.sum) : all.largest);
    }
};

// Chan, Golub and LeVeque's pairwise update.
template <class T> struct moments {
    struct state {
        double count, mean, squares;
    };

    TR_DEVICE state empty()
    {
        return {0, 0, 0};
    }

    TR_DEVICE state of(const T (&x)[CHUNK], chunk c, const line &, const args &)
    {
        double excess = 0;
        for_each(c, [&](int k) { excess += isinf(x[k]) ? NAN : double(x[k]) - x[0]; });
        state s = {double(c.count), x[0] + excess / c.count, 0};
        for_each(c, [&](int k) { s.squares += (x[k] - s.mean) * (x[k] - s.mean); });
        return s;
    }

    TR_DEVICE state join(state first, state second, const args &)
    {
        if (first.count == 0 || second.count == 0)
            return first.count == 0 ? second : first;
        double count = first.count + second.count;
        double gap = second.mean - first.mean;
        double move = gap * (second.count / count);
        return {count, first.mean + move,
                first.squares + second.squares + gap * move * first.count};
    }

    TR_DEVICE void finish(state all, const line &l, const args &a)
    {
        double variance = all.squares / a.divisor;
        l.write_own<REALS>(OUT, a.gives_root ? sqrt(variance) : variance);
        l.write_own<REALS>(SECOND, all.mean);
    }
};

template <class T> struct dots {
    struct state {
        double products, sum;
    };

    TR_DEVICE state empty()
    {
        return {0, 0};
    }

    TR_DEVICE state of(const T (&x)[CHUNK], chunk c, const line &l, const args &)
    {
        T other[CHUNK], center[CHUNK], scale[CHUNK];
        l.read(other, OTHER, c);
        l.read(center, CENTER, c);
        l.read(scale, SCALE, c);
        state s = empty();
        for_each(c, [&](int k) {
            s.products += x[k] * ((double(other[k]) - center[k]) * scale[k]);
            s.sum += x[k];
        });
        return s;
    }

    TR_DEVICE state join(state first, state second, const args &)
    {
        return {first.products + second.products, first.sum + second.sum};
    }

    TR_DEVICE void finish(state all, const line &l, const args &)
    {
        l.write_own<REALS>(OUT, all.products);
        l.write_own<REALS>(SECOND, all.sum);
    }
};

template <class R> TR_DEVICE char *partial(const args &a, const line &l, uint32_t part)
{
    static_assert(sizeof(typename R::state) <= TR_CUDA_PARTIAL_BYTES);
    return a.partials + (int64_t(l.number) * a.parts.extent + part) * sizeof(typename R::state);
}

template <class R, class State> TR_DEVICE State join_team(State own, const line &l, const args &a)
{
    return fold(l.crew, own, [&](State first, State second) { return R::join(first, second, a); });
}

template <class R, class T>
TR_KERNEL_FOR(sizeof(T) == 8 ? 2 : 3)
void reduce_parts(TR_ARGUMENTS(args) a)
{
    const uint32_t blocks = groups_of(a.lines) * a.parts.extent;
    for (uint32_t block = blockIdx.x; block < blocks; block += gridDim.x) {
        uint32_t group = block;
        uint32_t part = take_index(group, a.parts);
        const line l(a.lines, group);
        typename R::state state = R::empty();
        l.walk(part * a.part_length, (part + 1) * a.part_length, [&](chunk c) {
            T x[CHUNK];
            l.read(x, IN, c);
            state = R::join(state, R::of(x, c, l, a), a);
        });
        state = join_team<R>(state, l, a);
        if (a.parts.extent == 1)
            R::finish(state, l, a);
        else if (l.leads())
            poke(partial<R>(a, l, part), state);
    }
}

template <class R> TR_KERNEL void merge_parts(TR_ARGUMENTS(args) a)
{
    for (uint32_t group = blockIdx.x; group < groups_of(a.lines); group += gridDim.x) {
        const line l(a.lines, group);
        typename R::state state = R::empty();
        for (uint32_t part = l.crew.member(); l.length && part < a.parts.extent;
             part += l.crew.members())
            state = R::join(state, peek<typename R::state>(partial<R>(a, l, part)), a);
        R::finish(join_team<R>(state, l, a), l, a);
    }
}

using kernel = void (*)(args);

template <class R, class T> kernel instance(bool merges)
{
    return merges ? merge_parts<R> : reduce_parts<R, T>;
}

template <template <class> class R> kernel for_floats(const args &a, bool merges)
{
    return a.lane == TR_F32 ? instance<R<float>, float>(merges)
                            : instance<R<double>, double>(merges);
}

kernel choose(const args &a, bool merges)
{
    bool is_exact = tr_dtype_in(a.lane, TR_INTEGERS);
    switch (a.reduction) {
    case TR_CUDA_NORM:
        return instance<norms, double>(merges);
    case TR_CUDA_PRODUCT:
        return is_exact ? instance<products<uint64_t>, uint64_t>(merges)
                        : instance<products<double>, double>(merges);
    case TR_CUDA_LOG_SUM_EXP:
        return for_floats<exponentials>(a, merges);
    case TR_CUDA_EXTREME:
        return a.lane == TR_I64   ? instance<extremes<int64_t>, int64_t>(merges)
               : a.lane == TR_U64 ? instance<extremes<uint64_t>, uint64_t>(merges)
                                  : for_floats<extremes>(a, merges);
    case TR_CUDA_MOMENTS:
        return for_floats<moments>(a, merges);
    case TR_CUDA_DOT:
        return for_floats<dots>(a, merges);
    default:
        return is_exact ? instance<sums<uint64_t>, uint64_t>(merges) : for_floats<sums>(a, merges);
    }
}

} // namespace

cudaError_t tr_cuda_launch_reduce(tr_cuda_grid grid, const tr_cuda_reduce_args *a)
{
    return launch(choose(*a, false), grid, a);
}

cudaError_t tr_cuda_launch_merge(tr_cuda_grid grid, const tr_cuda_reduce_args *a)
{
    return launch(choose(*a, true), grid, a);
}
