// Kernels in which a thread makes one result from a stretch of elements: plan/steps/bag.h,
// segments.h and distance.h.
#pragma once

#include "backend/cuda/kernels/arguments.h"

// A vector, whose step counts bytes. An absent one has no data.
typedef struct {
    char *data;
    int64_t step, count;
    tr_dtype dtype;
} tr_cuda_list;

// Operands: out, names, sizes, the table's row 0, and two whose addresses are the bag and the
// column.
typedef struct {
    tr_cuda_nest nest;
    tr_cuda_list index, ends, factors;
    int64_t row_bytes, rows, padding;
    tr_dtype dtype, names_dtype, sizes_dtype;
    bool averages, keeps_largest;
    tr_cuda_alarm alarm;
} tr_cuda_bag_args;
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_bag(tr_cuda_grid grid, const tr_cuda_bag_args *a);

typedef struct {
    tr_cuda_list out, ends, source;
    bool must_cover;
    tr_cuda_alarm alarm;
} tr_cuda_segments_args;
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_segments(tr_cuda_grid grid,
                                                   const tr_cuda_segments_args *a);

// Operands: out, a and b, and two whose addresses are the numbers of their rows. With `pairs`, out
// is absent.
typedef struct {
    tr_cuda_nest nest;
    tr_cuda_list pairs;
    int64_t rows, length, step[2];
    double order;
    tr_dtype dtype;
} tr_cuda_distance_args;
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_distance(tr_cuda_grid grid,
                                                   const tr_cuda_distance_args *a);
