// The kernels of plan/steps/window.h. They work on each output directly, with no tensor cores.
#pragma once

#include "backend/cuda/kernels/arguments.h"

typedef enum {
    TR_CUDA_CONVOLVE,
    TR_CUDA_TRANSPOSED,
    TR_CUDA_POOL_MAX,
    TR_CUDA_POOL_AVERAGE,
    TR_CUDA_UNFOLD,
} tr_cuda_window_kind;

enum { TR_CUDA_SPATIAL_AXES = 3 };

typedef struct {
    tr_cuda_loop taps;
    int64_t stride, dilation, before, after;
    int64_t extent, x_bytes, weight_bytes; // of x; and the strides
} tr_cuda_window_axis;

// The nest runs over out. Its operands are out, x, the weights and the bias, and then one for each
// spatial axis and one for the channel, whose addresses are the output's places. x and the weights
// move only with the group, the image and the output's channel.
enum { TR_CUDA_WINDOW_PLACES = 4, TR_CUDA_WINDOW_OPERANDS = 5 + TR_CUDA_SPATIAL_AXES };

typedef struct {
    tr_cuda_nest nest;
    tr_cuda_window_kind kind;
    tr_dtype compute, dtype[TR_CUDA_WINDOW_PLACES];
    tr_cuda_window_axis channel, axis[TR_CUDA_SPATIAL_AXES];
    uint32_t spatial_taps;
    int64_t tap_bytes; // in x, from one of those to the next: a fold is transposed, with no weights
    int team_bits;     // the spatial taps of an output are shared among 2^team_bits threads
    double padding, divisor;
    bool counts_padding;
} tr_cuda_window_args;

TR_CUDA_EXTERN cudaError_t tr_cuda_launch_window(tr_cuda_grid grid, const tr_cuda_window_args *a);
