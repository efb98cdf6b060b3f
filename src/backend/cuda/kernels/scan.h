// The kernels of plan/steps/scan.h. Operands: out and in. Both read and write each element once.
#pragma once

#include "backend/cuda/kernels/arguments.h"

// What one block tells later ones. They start as zeros.
typedef struct {
    uint64_t bits;
    int is_ready;
} tr_cuda_notice;

typedef struct {
    tr_cuda_lines lines;
    tr_dtype lane; // f32, f64 or u64
    bool is_exclusive;
    // The rest is only for chained tiles. A tile is a team's stretch of a line, and a band is
    // 2^band_bits tiles.
    uint32_t tiles;
    int band_bits;
    unsigned *tickets;
    tr_cuda_notice *totals;  // of each tile of each line
    tr_cuda_notice *carries; // the same places; the last tile of a band has the sum up to its end
} tr_cuda_scan_args;

// A team runs along a whole line.
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_scan(tr_cuda_grid grid, const tr_cuda_scan_args *a);
// For a few long lines: a team takes one tile, and learns what precedes it from other blocks.
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_chained_scan(tr_cuda_grid grid,
                                                       const tr_cuda_scan_args *a);
