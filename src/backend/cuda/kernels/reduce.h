// The kernels of plan/steps/reduce.h, whose operands they have.
#pragma once

#include "backend/cuda/kernels/arguments.h"

typedef enum {
    TR_CUDA_SUM, // over the divisor, if it is of floats
    TR_CUDA_NANSUM,
    TR_CUDA_SQUARES, // the root of their sum
    TR_CUDA_NORM,    // of a finite order
    TR_CUDA_PRODUCT,
    TR_CUDA_LOG_SUM_EXP,
    TR_CUDA_EXTREME,
    TR_CUDA_MOMENTS, // the squared deviations over the divisor
    TR_CUDA_DOT,
} tr_cuda_reduction;

enum { TR_CUDA_REDUCED_IN = 2, TR_CUDA_PARTIAL_BYTES = 24 };

// Each line is cut into parts. If there are several, a second kernel merges their partial results.
typedef struct {
    tr_cuda_lines lines;
    tr_cuda_reduction reduction;
    tr_dtype lane; // f32, f64, i64 or u64; it holds every input
    double divisor, order;
    bool is_smallest, takes_magnitudes, gives_place; // of an extreme
    bool gives_root;                                 // of the moments
    tr_cuda_loop parts;
    int64_t part_length; // a multiple of a team's stretch
    char *partials;
} tr_cuda_reduce_args;

TR_CUDA_EXTERN cudaError_t tr_cuda_launch_reduce(tr_cuda_grid grid, const tr_cuda_reduce_args *a);
// The teams of `lines` are now along the parts.
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_merge(tr_cuda_grid grid, const tr_cuda_reduce_args *a);
