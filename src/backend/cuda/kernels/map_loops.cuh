// The map kernel of one lane type. Define first `lane`, its TR_LANE_<class>, and LANE_IS_F32 if it
// is.
#pragma once

#include "backend/cuda/kernels/chunk.cuh"
#include "backend/cuda/kernels/map.h"

#ifdef TR_LANE_FLOAT
#define lane_fma fma
#endif
#ifdef LANE_IS_F32
#define TR_LANE_HAS_ELEMENTARY
#endif
#include "math/scalar_lane.h"

#ifdef LANE_IS_F32
typedef uint32_t lane_word;
#define lane_bits tr_f32_bits
#define lane_of_bits tr_f32_from_bits
#include "math/elementary.h"
// CUDA's powf may be 4 ulps off, and a power is allowed 2.
#undef lane_pow
#define lane_pow(x, y) lane(pow(double(x), double(y)))
#endif

#include "math/formulas.h"

static_assert(1 + TR_MAX_INPUTS <= TR_CUDA_OPERANDS);

// The files of other lanes have other types of these names.
namespace
{

constexpr tr_dtype_set LANE_READS = std::is_integral_v<lane> ? EXACT : REALS;

struct lane_inputs {
    lane of[TR_MAX_INPUTS];
};

// One function. apply sets result[k] from x[0][k], x[1][k], ...
template <int FN> struct formula;
#define DEFINE_FORMULA(name, operands, parameters, domain, cost) \
    TR_IF_##domain(template <> struct formula<TR_FN_##name> {    \
        static constexpr int INPUTS = (operands) + (parameters); \
        TR_DEVICE lane of(lane_inputs x)                         \
        {                                                        \
            return tr_##name(x.of);                              \
        }                                                        \
    };)
TR_FUNCTIONS(DEFINE_FORMULA)

template <int FN> static __device__ __noinline__ lane call_formula(lane_inputs x)
{
    return formula<FN>::of(x);
}

template <int FN, bool IS_CALLED, int N, int INPUTS>
TR_DEVICE void apply(lane (&result)[N], const lane (&x)[INPUTS][N])
{
#pragma unroll
    for (int k = 0; k < N; k++) {
        lane_inputs one = {};
#pragma unroll
        for (int i = 0; i < formula<FN>::INPUTS; i++)
            one.of[i] = x[i][k];
        if constexpr (IS_CALLED)
            result[k] = call_formula<FN>(one);
        else
            result[k] = formula<FN>::of(one);
    }
}

template <int FN> struct one_function {
    static constexpr int INPUTS = formula<FN>::INPUTS;

    TR_DEVICE int inputs(const tr_cuda_map_args &)
    {
        return INPUTS;
    }

    template <int N>
    TR_DEVICE void evaluate(lane (&result)[N], const lane (&x)[INPUTS][N], const tr_cuda_map_args &)
    {
        apply<FN, false>(result, x);
    }
};

// A heavy formula is called rather than inlined, so that it is compiled once.
struct any_function {
    static constexpr int INPUTS = TR_MAX_INPUTS;

    TR_DEVICE int inputs(const tr_cuda_map_args &a)
    {
        return a.inputs;
    }

    template <int N>
    TR_DEVICE void evaluate(lane (&result)[N], const lane (&x)[INPUTS][N],
                            const tr_cuda_map_args &a)
    {
#define CASE(name, operands, parameters, domain, cost) \
    TR_IF_##domain(case TR_FN_##name                   \
                   : return apply<TR_FN_##name, TR_WORK_##cost == TR_HEAVY>(result, x);)
        switch (a.fn) {
            TR_FUNCTIONS(CASE)
        default:
            return;
        }
#undef CASE
    }
};

// An integer lane is wider than most compute types.
template <int N> TR_DEVICE void wrap(lane (&x)[N], tr_dtype compute)
{
#ifdef TR_LANE_INTEGER
    int spare = 64 - 8 * int(tr_dtype_size(compute));
#pragma unroll
    for (int k = 0; k < N; k++)
        x[k] = compute == TR_BOOL ? x[k] != 0 : lane(uint64_t(x[k]) << spare) >> spare;
#else
    (void)x, (void)compute;
#endif
}

template <int N>
TR_DEVICE void check_divisors(const lane (&divisor)[N], int count, const tr_cuda_map_args &a)
{
    bool has_zero = false;
#pragma unroll
    for (int k = 0; k < N; k++)
        has_zero |= k < count && divisor[k] == 0;
    if (has_zero && tr_divides(a.fn, a.compute))
        raise_fault(a.alarm, TR_FAULT_ZERO_DIVISOR, 0, 0);
}

// places(i) says where operand i's elements are.
template <class Function, tr_dtype_set OUT, tr_dtype_set IN, int N, class Places>
TR_DEVICE void map_chunk(const tr_cuda_map_args &a, Places places)
{
    constexpr int INPUTS = Function::INPUTS;
    raw<IN, N> bits[INPUTS] = {};
#pragma unroll
    for (int i = 0; i < INPUTS; i++)
        if (i < Function::inputs(a) && a.nest.data[1 + i])
            fetch(bits[i], a.dtype[1 + i], places(1 + i));
    lane x[INPUTS][N] = {};
#pragma unroll
    for (int i = 0; i < INPUTS; i++) {
        if (i >= Function::inputs(a))
            continue;
        if (a.nest.data[1 + i]) {
            unpack(x[i], a.dtype[1 + i], bits[i]);
            wrap(x[i], a.compute);
        } else {
#pragma unroll
            for (int k = 0; k < N; k++)
                memcpy(&x[i][k], a.constant[1 + i], sizeof(lane));
        }
    }
    if constexpr (std::is_integral_v<lane>)
        check_divisors(x[1], places(0).count, a);
    lane result[N] = {};
    Function::evaluate(result, x, a);
    wrap(result, a.compute);
    store<OUT>(result, a.dtype[0], places(0));
}

template <class Function, tr_dtype_set OUT, tr_dtype_set IN, int N>
TR_KERNEL void map_vectors(TR_ARGUMENTS(tr_cuda_map_args) a)
{
    for (uint32_t point = first_point(); point < a.nest.points; point += grid_points()) {
        int32_t offset[1 + Function::INPUTS];
        locate(offset, a.nest, point);
        map_chunk<Function, OUT, IN, N>(a, [&](int i) {
            return run{a.nest.data[i] + offset[i], 0, N, i == 0 || (a.dense >> i & 1)};
        });
    }
}

struct spread {
    static constexpr bool is_vector = false;
    char *data;
    int32_t offset[TR_CUDA_MAP_ELEMENTS];
    int count;

    __device__ __forceinline__ char *at(int k) const
    {
        return data + offset[k];
    }
};

template <class Function, tr_dtype_set OUT, tr_dtype_set IN>
TR_KERNEL void map_elements(TR_ARGUMENTS(tr_cuda_map_args) a)
{
    constexpr int N = TR_CUDA_MAP_ELEMENTS;
    for (uint32_t first = first_point(N); first < a.nest.points; first += grid_points(N)) {
        int count = int(min((a.nest.points - first - 1) / TR_CUDA_THREADS + 1, uint32_t(N)));
        int32_t offset[N][1 + Function::INPUTS] = {};
#pragma unroll
        for (int k = 0; k < N; k++)
            if (k < count)
                locate(offset[k], a.nest, first + k * TR_CUDA_THREADS);
        map_chunk<Function, OUT, IN, N>(a, [&](int i) {
            spread places = {a.nest.data[i], {}, count};
#pragma unroll
            for (int k = 0; k < N; k++)
                places.offset[k] = offset[k][i];
            return places;
        });
    }
}

template <class Function, tr_dtype_set OUT, tr_dtype_set IN, int N>
static cudaError_t launch_vectors(tr_cuda_grid grid, const tr_cuda_map_args *a)
{
    return launch(map_vectors<Function, OUT, IN, N>, grid, a);
}

template <class Function, tr_dtype_set OUT, tr_dtype_set IN>
static cudaError_t launch_elements(tr_cuda_grid grid, const tr_cuda_map_args *a)
{
    return launch(map_elements<Function, OUT, IN>, grid, a);
}

} // namespace

#define GENERAL_KERNELS                                                            \
    {                                                                              \
        launch_vectors<any_function, REALS, LANE_READS, TR_CUDA_MAP_ELEMENTS>,     \
            launch_elements<any_function, REALS, LANE_READS>, TR_CUDA_MAP_ELEMENTS \
    }
