// Kernels for one function and one dtype, for what models spend their time in. They need few
// registers, so more loads are in flight.
typedef float lane;
#define TR_LANE_FLOAT
#define LANE_IS_F32
#include "backend/cuda/kernels/map_loops.cuh"

// These also meet short rows and odd strides.
#define ARITHMETIC(X) X(add) X(sub) X(mul) X(add_scaled)
#define OTHERS(X)         \
    X(div)                \
    X(addcmul)            \
    X(clamp)              \
    X(threshold_backward) \
    X(sigmoid) X(silu) X(gelu) X(gelu_tanh) X(swiglu) X(silu_backward) X(gelu_backward)

template <int FN, int OUT, int IN, bool HAS_ELEMENTS>
static void specialise(tr_cuda_map_kernels *kernels, tr_dtype out, tr_dtype in)
{
    if (out != OUT || in != IN)
        return;
    constexpr int WIDTH = TR_CUDA_VECTOR_BYTES / (OUT == TR_F32 ? size_of(IN) : size_of(OUT));
    kernels->vectors = launch_vectors<one_function<FN>, TR_SET(OUT), TR_SET(IN), WIDTH>;
    kernels->width = WIDTH;
    if constexpr (HAS_ELEMENTS)
        kernels->elements = launch_elements<one_function<FN>, TR_SET(OUT), TR_SET(IN)>;
}

template <int FN, bool HAS_ELEMENTS>
static void specialise_function(tr_cuda_map_kernels *kernels, tr_dtype out, tr_dtype in)
{
    specialise<FN, TR_F32, TR_F32, HAS_ELEMENTS>(kernels, out, in);
    specialise<FN, TR_F16, TR_F16, HAS_ELEMENTS>(kernels, out, in);
    specialise<FN, TR_BF16, TR_BF16, HAS_ELEMENTS>(kernels, out, in);
}

void tr_cuda_specialise_map(tr_cuda_map_kernels *kernels, tr_fn fn, tr_dtype out, tr_dtype in)
{
    switch (fn) {
    case TR_FN_copy:
        specialise<TR_FN_copy, TR_F32, TR_F16, false>(kernels, out, in);
        specialise<TR_FN_copy, TR_F32, TR_BF16, false>(kernels, out, in);
        specialise<TR_FN_copy, TR_F16, TR_F32, false>(kernels, out, in);
        return specialise<TR_FN_copy, TR_BF16, TR_F32, false>(kernels, out, in);
#define WITH_ELEMENTS(name) \
    case TR_FN_##name:      \
        return specialise_function<TR_FN_##name, true>(kernels, out, in);
#define VECTORS_ONLY(name) \
    case TR_FN_##name:     \
        return specialise_function<TR_FN_##name, false>(kernels, out, in);
        ARITHMETIC(WITH_ELEMENTS)
        OTHERS(VECTORS_ONLY)
    default:
        return;
    }
}
