// Maps and casts that involve a complex dtype. They are rare, so a thread takes one element, in
// c128.
#include "backend/cuda/kernels/chunk.cuh"
#include "backend/cuda/kernels/map.h"
#include "math/complex.h"

namespace
{

struct lane : tr_pair {
    __host__ __device__ lane(double real = 0, double imaginary = 0) : tr_pair{real, imaginary} {}
};

TR_INLINE lane operator+(lane a, lane b)
{
    return {a.re + b.re, a.im + b.im};
}

TR_INLINE lane operator-(lane a, lane b)
{
    return {a.re - b.re, a.im - b.im};
}

TR_INLINE lane operator-(lane a)
{
    return {-a.re, -a.im};
}

TR_INLINE bool operator==(lane a, lane b)
{
    return a.re == b.re && a.im == b.im;
}

TR_INLINE lane lane_mul(lane a, lane b)
{
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

TR_INLINE lane lane_div(lane a, lane b)
{
    tr_pair quotient = tr_complex_div(a, b);
    return {quotient.re, quotient.im};
}

} // namespace

#define TR_LANE_COMPLEX
#include "math/scalar_lane.h"

#include "math/formulas.h"

TR_DEVICE lane rounded(lane x, tr_dtype compute)
{
    return compute == TR_C64 ? lane(float(x.re), float(x.im)) : x;
}

// An integer goes straight to the compute type, so that it is rounded once.
TR_DEVICE lane load_lane(tr_dtype dtype, const char *address, tr_dtype compute)
{
    if (dtype == TR_C64)
        return {peek<float>(address), peek<float>(address + sizeof(float))};
    if (dtype == TR_C128)
        return rounded({peek<double>(address), peek<double>(address + sizeof(double))}, compute);
    return compute == TR_C64 ? load_one<REALS, float>(dtype, address)
                             : load_one<REALS, double>(dtype, address);
}

TR_DEVICE void store_lane(tr_dtype dtype, char *address, lane x)
{
    if (dtype == TR_C64) {
        poke(address, float(x.re));
        poke(address + sizeof(float), float(x.im));
    } else if (dtype == TR_C128) {
        poke(address, x.re);
        poke(address + sizeof(double), x.im);
    } else {
        store_one<REALS>(dtype, address, dtype == TR_BOOL ? !lane_is_zero(x) : x.re);
    }
}

TR_DEVICE lane evaluate(tr_fn fn, const lane *x)
{
#define CASE(name, operands, parameters, domain, cost) \
    TR_IF_##domain(case TR_FN_##name : return tr_##name(x);)
    switch (fn) {
        TR_FUNCTIONS(CASE)
    default:
        return {};
    }
}

TR_KERNEL_FOR(2) void map_complex(TR_ARGUMENTS(tr_cuda_map_args) a)
{
    for (uint32_t point = first_point(); point < a.nest.points; point += grid_points()) {
        int32_t offset[1 + TR_MAX_INPUTS];
        locate(offset, a.nest, point);
        lane x[TR_MAX_INPUTS];
#pragma unroll
        for (int i = 1; i <= TR_MAX_INPUTS; i++) {
            if (i <= a.inputs && a.nest.data[i])
                x[i - 1] = load_lane(a.dtype[i], a.nest.data[i] + offset[i], a.compute);
            else
                x[i - 1] = {decode<double, TR_F64>(a.constant[i][0]),
                            decode<double, TR_F64>(a.constant[i][1])};
        }
        store_lane(a.dtype[0], a.nest.data[0] + offset[0], rounded(evaluate(a.fn, x), a.compute));
    }
}

static cudaError_t launch_complex(tr_cuda_grid grid, const tr_cuda_map_args *a)
{
    return launch(map_complex, grid, a);
}

const tr_cuda_map_kernels tr_cuda_map_c128 = {launch_complex, launch_complex, 1};
