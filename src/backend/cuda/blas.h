// Matrix products by cuBLASLt. An f32 product is computed in f32, never in TF32.
#pragma once

#include "backend/cuda/call.h"

// A batch of matrices in the library's terms: each column is dense.
typedef struct {
    char *data;
    tr_dtype dtype;
    int64_t rows, columns, leading, batch_stride; // in elements, as it is stored
    bool is_transposed;                           // on its way into the product
    uint32_t alignment;                           // that every matrix has, in bytes
} tr_cuda_matrix;

// d = a @ b, plus either d itself or a bias for each row.
typedef struct {
    tr_cuda_matrix d, a, b;
    tr_dtype compute;
    int32_t batch;
    bool adds_d;
    const char *bias;
} tr_cuda_gemm;

enum { TR_CUDA_BLAS_ALIGNMENT = 256 }; // the most that the library can use

// Declines if the library has no kernel for it.
tr_status tr_cuda_queue_gemm(tr_cuda_call *call, const tr_cuda_gemm *gemm);
