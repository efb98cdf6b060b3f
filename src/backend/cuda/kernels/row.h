// The kernels of plan/steps/row.h, whose operands they have. Each reads a line several times, the
// later ones from the cache.
#pragma once

#include "backend/cuda/kernels/arguments.h"

enum { TR_CUDA_ROW_IN = 4, TR_CUDA_ROW_BIAS = 7, TR_CUDA_ROW_GRAD_WEIGHT = 5 };

typedef struct {
    tr_cuda_lines lines;
    bool is_wide; // the work is in f64
    bool is_logarithmic, is_centered;
    double epsilon;
} tr_cuda_row_args;

// For plan/steps/row_grad.h, with its operands. Only a norm has a scale.
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_row_grad(tr_cuda_grid grid, const tr_cuda_row_args *a);
// A softmax that has `other` is a cross entropy.
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_softmax(tr_cuda_grid grid, const tr_cuda_row_args *a);
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_norm(tr_cuda_grid grid, const tr_cuda_row_args *a);
