// Kernels that make numbers from places: plan/steps/sequence.h, locate.h and compact.h. A thread
// takes one point of the nest.
#pragma once

#include "backend/cuda/kernels/arguments.h"

// Operands: out, and one whose address is the term's number.
typedef struct {
    tr_cuda_nest nest;
    tr_dtype dtype;
    bool is_exact;
    uint64_t whole_start, whole_step;
    double start, step;
} tr_cuda_sequence_args;
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_sequence(tr_cuda_grid grid,
                                                   const tr_cuda_sequence_args *a);

// Operands: out and one index. All but the first index add to what out holds.
typedef struct {
    tr_cuda_nest nest;
    int64_t base, stride, limit, nowhere;
    bool is_first, wraps, has_wide_indices;
    tr_cuda_alarm alarm;
} tr_cuda_locate_args;
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_locate(tr_cuda_grid grid, const tr_cuda_locate_args *a);

// `totals` counts the true flags up to and with each. With no source, out gets coordinates.
typedef struct {
    char *out;
    int64_t *count;
    const int32_t *totals;
    const char *source;
    int64_t row_bytes, column_bytes, source_step;
    uint32_t flags;
    bool deals; // the source's elements go to the flagged places
    int64_t source_length;
    tr_cuda_alarm alarm;
    int columns;
    tr_cuda_loop axis[TR_MAX_RANK];
} tr_cuda_compact_args;
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_compact(tr_cuda_grid grid, const tr_cuda_compact_args *a,
                                                  int64_t unit);
