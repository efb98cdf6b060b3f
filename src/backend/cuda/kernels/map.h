// The map kernels. Their offsets have 32 bits.
#pragma once

#include "backend/cuda/kernels/arguments.h"
#include "math/functions.h"

// Operands: out, then the inputs. An input with no data is a constant.
typedef struct {
    tr_cuda_nest nest;
    tr_fn fn;
    tr_dtype compute;
    int inputs;
    tr_dtype dtype[1 + TR_MAX_INPUTS];
    uint64_t constant[1 + TR_MAX_INPUTS][2]; // the bits of a lane
    unsigned dense; // for vectors; bit i: operand i is a dense run at each point, not one element
    tr_cuda_alarm alarm;
} tr_cuda_map_args;

typedef cudaError_t tr_cuda_map_launcher(tr_cuda_grid grid, const tr_cuda_map_args *a);

enum { TR_CUDA_MAP_ELEMENTS = 4 };

typedef struct {
    tr_cuda_map_launcher *vectors;  // a point is a run of `width` elements, and a thread takes one
    tr_cuda_map_launcher *elements; // a point is an element; a thread takes TR_CUDA_MAP_ELEMENTS
    int width;
} tr_cuda_map_kernels;

// For every function of a lane type. Float lanes read any real dtype and integer ones no float;
// all write any real dtype.
TR_CUDA_EXTERN const tr_cuda_map_kernels tr_cuda_map_f32, tr_cuda_map_f64, tr_cuda_map_i64,
    tr_cuda_map_u64;

// It reads and writes any dtype. Its width is 1.
TR_CUDA_EXTERN const tr_cuda_map_kernels tr_cuda_map_c128;

// Puts in those that are specialised for this f32 function and inputs all of one dtype, if any are.
TR_CUDA_EXTERN void tr_cuda_specialise_map(tr_cuda_map_kernels *kernels, tr_fn fn, tr_dtype out,
                                           tr_dtype in);
