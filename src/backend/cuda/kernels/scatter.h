// The kernels of plan/steps/scatter.h. One thread makes all the updates of one place, in their
// order, so there are no atomics and the bits are those of the CPU.
#pragma once

#include "backend/cuda/kernels/arguments.h"

typedef enum {
    TR_CUDA_ADD,
    TR_CUDA_MULTIPLY,
    TR_CUDA_KEEP_LARGEST,
    TR_CUDA_KEEP_SMALLEST,
} tr_cuda_update;

// With no order, a point is a line along the axis. Otherwise it is an element of `order`, which
// lists each line's places by rising index, and the address of `position` is its own place.
enum {
    TR_CUDA_SCATTER_TARGET,
    TR_CUDA_SCATTER_SOURCE,
    TR_CUDA_SCATTER_INDEX,
    TR_CUDA_SCATTER_ORDER,
    TR_CUDA_SCATTER_POSITION,
    TR_CUDA_SCATTER_OPERANDS,
};

typedef struct {
    tr_cuda_nest nest;
    int64_t length, step[TR_CUDA_SCATTER_OPERANDS]; // along the axis
    int64_t entry_bytes, limit;
    bool has_wide_indices;
    tr_cuda_update update;
    tr_dtype dtype;
    tr_cuda_alarm alarm;
} tr_cuda_scatter_args;

TR_CUDA_EXTERN cudaError_t tr_cuda_launch_replace(tr_cuda_grid grid, const tr_cuda_scatter_args *a,
                                                  int64_t unit);
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_update(tr_cuda_grid grid, const tr_cuda_scatter_args *a);
