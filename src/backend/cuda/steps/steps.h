// The steps that have kernels, and the parts of them that others build on.
#pragma once

#include "backend/cuda/call.h"
#include "backend/cuda_coverage.h"
#include "plan/tiling.h"

#define TR_DECLARE_CUDA_STEP(KIND, kind, ...) tr_cuda_step tr_cuda_step_##kind;
TR_CUDA_KINDS(TR_DECLARE_CUDA_STEP)

// For tensors of one shape.
tr_status tr_cuda_assign(tr_cuda_call *call, const tr_cuda_tensor *out, const tr_cuda_tensor *in);

// For tensors that are not empty, and have one dtype.
tr_status tr_cuda_move(tr_cuda_call *call, const tr_cuda_tensor *out, const tr_cuda_tensor *in);
tr_status tr_cuda_fill(tr_cuda_call *call, const tr_cuda_tensor *out, const void *element);

// out = a @ b, for matrices or batches of one shape.
tr_status tr_cuda_product(tr_cuda_call *call, const tr_cuda_tensor *out, const tr_cuda_tensor *a,
                          const tr_cuda_tensor *b, tr_dtype compute);
// A matmul step that has a scale.
tr_status tr_cuda_quantised_product(tr_cuda_call *call, tr_cuda_tensor t[], int64_t group);
// The places that put each line along the axis in rising order, with ties in their own.
tr_status tr_cuda_argsort(tr_cuda_call *call, const tr_cuda_tensor *out, const tr_cuda_tensor *in,
                          int axis);

// Kernels cannot include the plan's headers, so they number the operands themselves.
#define TR_CUDA_SAME_OPERAND(a, b) _Static_assert((int)(a) == (int)(b), "the operands have moved")

// The type in which a kernel holds values of a dtype: f32, f64, i64, u64 or c128.
static inline tr_dtype tr_cuda_lane_for(tr_dtype dtype)
{
    if (tr_dtype_in(dtype, TR_COMPLEX))
        return TR_C128;
    if (tr_dtype_in(dtype, TR_FLOATS))
        return tr_compute_dtype(dtype);
    return tr_dtype_in(dtype, TR_SIGNED) ? TR_I64 : TR_U64;
}

static inline bool tr_cuda_has_f64(const tr_cuda_tensor t[], int count)
{
    for (int i = 0; i < count; i++)
        if (tr_cuda_has(&t[i]) && t[i].view.dtype == TR_F64)
            return true;
    return false;
}

// The loop along which an input lies closer than along the innermost, if tiles would pay; or -1.
int tr_cuda_transposed_loop(const tr_nest *nest, int operand);

// An input of this shape for a map: one element in host memory.
static inline tr_cuda_tensor tr_cuda_constant(const tr_view *shape, tr_dtype dtype,
                                              const void *element)
{
    return (tr_cuda_tensor){tr_expand(&(tr_view){.dtype = dtype}, shape), (char *)element, true};
}

// A tensor of this shape with no memory, whose addresses are the places along an axis.
static inline tr_cuda_tensor tr_cuda_counter(const tr_view *shape, int axis)
{
    tr_cuda_tensor counter = {.view = tr_expand(&(tr_view){.dtype = TR_U8}, shape)};
    counter.view.stride[axis] = 1;
    return counter;
}
