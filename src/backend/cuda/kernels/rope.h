// The kernel of plan/steps/rope.h, without its matrix mode.
#pragma once

#include "backend/cuda/kernels/arguments.h"

// A row is some sections, each `pairs` pairs of elements. The two of a pair are neighbours, or else
// in the two halves of the section. A thread takes TR_CUDA_ROPE_PAIRS of them.
#define TR_CUDA_ROPE_PAIRS(dtype) (tr_dtype_in(dtype, TR_HALVES) ? 8 : 4)

typedef struct {
    tr_cuda_lines rows;             // out, x, cos and sin
    tr_cuda_loop threads, sections; // for a section, and in a row
    int64_t pairs;
    bool x_has_neighbours, others_have_neighbours;
} tr_cuda_rope_args;

TR_CUDA_EXTERN cudaError_t tr_cuda_launch_rope(tr_cuda_grid grid, const tr_cuda_rope_args *a);
