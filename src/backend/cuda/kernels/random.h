// The kernels of plan/steps/random.h and dropout.h, whose operands they have. The elements are one
// line, in row-major order.
#pragma once

#include "backend/cuda/kernels/arguments.h"

typedef enum {
    TR_CUDA_UNIFORM,
    TR_CUDA_NORMAL,
    TR_CUDA_EXPONENTIAL,
    TR_CUDA_WHOLE,
    TR_CUDA_COINS, // as many as an element has words
} tr_cuda_distribution;

enum { TR_CUDA_DRAWS = 4 }; // by a thread at a time

typedef struct {
    tr_cuda_lines line;
    tr_cuda_distribution distribution;
    int words;
    uint64_t seed, offset;
    const uint64_t *added_seed, *added_offset; // or NULL
    double shift, scale, top;
    uint64_t first, count;
    int rounds;
    uint32_t factor[2], bump[2];
} tr_cuda_random_args;
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_random(tr_cuda_grid grid, const tr_cuda_random_args *a);

// A thread takes the elements of one byte of the mask.
typedef struct {
    tr_cuda_lines line;
    const char *mask;
    int64_t mask_step;
    double scale;
} tr_cuda_dropout_args;
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_dropout(tr_cuda_grid grid, const tr_cuda_dropout_args *a);
