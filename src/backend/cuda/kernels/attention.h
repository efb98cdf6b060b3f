// The kernels of plan/steps/attention.h and attention_grad.h. The rows of a head are its queries
// with the group's heads innermost, so that neighbouring rows share their keys and their band.
#pragma once

#include "backend/cuda/kernels/arguments.h"

typedef struct {
    char *data;        // NULL for an absent one
    int64_t stride[5]; // bytes
    tr_dtype dtype;
    bool has_vectors; // each row is dense, and aligned to 16 bytes
} tr_cuda_heads;

enum {
    TR_CUDA_WARP_ROWS = 4,      // that a warp of the general kernel takes
    TR_CUDA_SLAB = 128,         // and the columns of out
    TR_CUDA_TILE_ROWS = 64,     // that a block of the tensor-core kernel takes
    TR_CUDA_TILE_WIDTH = 128,   // the most that it can have
    TR_CUDA_PARTIAL_HEADER = 2, // a partial row is its top, its total and its sums, in f32
};

typedef struct {
    tr_cuda_heads out, top, total, query, key, value, bias, mask, kept;
    int64_t first_bit;
    float scale, bias_scale, kept_scale;
    int least, most; // of the band
    int queries, keys, depth, width, copies;
    uint32_t rows, all_heads; // G * S and B * H
    tr_cuda_loop group, heads;

    // How the work is cut, the innermost first; the heads come last.
    tr_cuda_loop parts, slabs, strips;
    int part_keys;
    float *partials;   // if there are several parts
    bool only_repairs; // rows whose results are all finite are left alone
} tr_cuda_attention_args;

// For any strides and widths. A warp takes a strip of rows, a slab and a part of the keys.
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_attention(tr_cuda_grid grid,
                                                    const tr_cuda_attention_args *a);
// A warp joins the parts of one row.
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_attention_merge(tr_cuda_grid grid,
                                                          const tr_cuda_attention_args *a);
// On tensor cores, for query, key and value that have vectors, one 16-bit dtype and one width, a
// multiple of 8. A hidden value that is not finite reaches the result, which then needs repair.
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_attention_tiles(tr_cuda_grid grid,
                                                          const tr_cuda_attention_args *a);

// The matrices are dense f32, as [B, H, G, S, T]; a thread takes one element.
typedef struct {
    tr_cuda_attention_args forward;
    tr_cuda_loop keys, queries;
    float *weights;     // query @ key^T becomes the weights after dropout
    float *dscores;     // dout @ value^T becomes scale * dscores
    float *dbias;       // or NULL
    const float *means; // of dout * out: the sum for each row
} tr_cuda_attention_grad_args;
TR_CUDA_EXTERN cudaError_t tr_cuda_launch_attention_grad(tr_cuda_grid grid,
                                                         const tr_cuda_attention_grad_args *a);
