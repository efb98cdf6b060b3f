// Products with int8 or int4 weights. A line is a column of the weights, and a member takes
// TR_CUDA_SPAN of them at a time, which share a scale.
#pragma once

#include "backend/cuda/kernels/arguments.h"

enum { TR_CUDA_SPAN = 32, TR_CUDA_PRODUCT_ROWS = 4 };

// The operands of plan/steps/matmul.h. An address in int4 weights counts nibbles.
typedef struct {
    tr_cuda_lines columns;
    int64_t spans_in_group;
    bool has_nibbles, has_whole_spans; // each is dense and aligned for vectors
    int rows;
    int64_t row_bytes[TR_CUDA_OPERANDS];
} tr_cuda_quantised_args;

// For at most TR_CUDA_PRODUCT_ROWS rows.
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_quantised(tr_cuda_grid grid,
                                                    const tr_cuda_quantised_args *a);
// Sets out, which has the weights' shape, to them times their scale if there is one.
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_expand(tr_cuda_grid grid,
                                                 const tr_cuda_quantised_args *a);
