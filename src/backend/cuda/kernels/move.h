// Kernels that move units of 1 to 16 bytes without looking at them. Their offsets have 32 bits.
#pragma once

#include "backend/cuda/kernels/arguments.h"

enum { TR_CUDA_MOVED_POINTS = 4 }; // by a thread at a time

// Operands: out and in. With no `in`, every unit is the start of the pattern.
typedef struct {
    tr_cuda_nest nest;
    uint64_t pattern[2];
} tr_cuda_move_args;
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_move(tr_cuda_grid grid, const tr_cuda_move_args *a,
                                               int64_t unit);

// Each point of the nest is a plane, whose first axis is out's closest and whose second is in's.
// A block takes a square tile.
typedef struct {
    tr_cuda_nest nest;
    tr_cuda_loop tiles[2];
    int32_t extent[2], stride[2][2]; // by axis, then by operand
} tr_cuda_transpose_args;
#define TR_CUDA_TILE(unit) ((unit) > 4 ? 32 : 64)
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_transpose(tr_cuda_grid grid,
                                                    const tr_cuda_transpose_args *a, int64_t unit);

// Operands: out, source and index, as in plan/steps/gather.h.
typedef struct {
    tr_cuda_nest nest;
    int64_t entry_bytes, limit;
    bool wraps, has_wide_indices;
    tr_cuda_alarm alarm;
} tr_cuda_gather_args;
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_gather(tr_cuda_grid grid, const tr_cuda_gather_args *a,
                                                 int64_t unit);
