#include "backend/cuda/blas.h"

#include "acl/acl_base.h"

enum {
    MOST_WORKSPACE = 32 << 20, // what the library's manual advises for Hopper
    MOST_BATCH = 65535,        // in a call, since its kernels make the batch an axis of their grid
};

typedef struct {
    cublasLtMatmulDescOpaque_t product;
    cublasLtMatrixLayoutOpaque_t a, b, d;
    cublasLtMatmulPreferenceOpaque_t preference;
    cublasLtMatmulHeuristicResult_t choice;
} kernel;

static cudaDataType type_of(tr_dtype dtype)
{
    static const cudaDataType types[TR_DTYPE_COUNT] = {
        [TR_F16] = CUDA_R_16F, [TR_BF16] = CUDA_R_16BF, [TR_F32] = CUDA_R_32F,
        [TR_F64] = CUDA_R_64F, [TR_C64] = CUDA_C_32F,   [TR_C128] = CUDA_C_64F};
    return types[dtype];
}

static bool is_double(tr_dtype dtype)
{
    return dtype == TR_F64 || dtype == TR_C128;
}

// Statuses are 0 for success, so these pass on the first failure.
#define BLAS_TRY(call) TR_TRY((int)(call))
#define SET(kind, descriptor, attribute, type, value) \
    BLAS_TRY(cublasLt##kind##SetAttribute(descriptor, attribute, &(type){value}, sizeof(type)))

static int describe_matrix(cublasLtMatrixLayout_t layout, const tr_cuda_matrix *m, int32_t batch)
{
    BLAS_TRY(cublasLtMatrixLayoutInit(layout, type_of(m->dtype), (uint64_t)m->rows,
                                      (uint64_t)m->columns, m->leading));
    if (batch == 1)
        return CUBLAS_STATUS_SUCCESS;
    SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, int32_t, batch);
    SET(MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t,
        m->batch_stride);
    return CUBLAS_STATUS_SUCCESS;
}

static int describe_product(cublasLtMatmulDesc_t product, const tr_cuda_gemm *g)
{
    BLAS_TRY(cublasLtMatmulDescInit(product,
                                    is_double(g->compute) ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                                    type_of(g->compute)));
    SET(MatmulDesc, product, CUBLASLT_MATMUL_DESC_TRANSA, int32_t,
        g->a.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    SET(MatmulDesc, product, CUBLASLT_MATMUL_DESC_TRANSB, int32_t,
        g->b.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    if (!g->bias)
        return CUBLAS_STATUS_SUCCESS;
    SET(MatmulDesc, product, CUBLASLT_MATMUL_DESC_EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_BIAS);
    SET(MatmulDesc, product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, const void *, g->bias);
    return CUBLAS_STATUS_SUCCESS;
}

static int describe_preference(cublasLtMatmulPreference_t p, const tr_cuda_gemm *g)
{
    BLAS_TRY(cublasLtMatmulPreferenceInit(p));
    SET(MatmulPreference, p, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t, MOST_WORKSPACE);
    // The other schemes round partial sums to 16 bits.
    if (tr_dtype_in(g->d.dtype, TR_HALVES))
        SET(MatmulPreference, p, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, uint32_t,
            CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    SET(MatmulPreference, p, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, uint32_t, g->a.alignment);
    SET(MatmulPreference, p, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, uint32_t, g->b.alignment);
    SET(MatmulPreference, p, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, uint32_t, g->d.alignment);
    SET(MatmulPreference, p, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, uint32_t, g->d.alignment);
    return CUBLAS_STATUS_SUCCESS;
}

// The library keeps its own cache of these answers.
static int ask_library(cublasLtHandle_t blas, kernel *k, const tr_cuda_gemm *g, int32_t batch)
{
    BLAS_TRY(describe_product(&k->product, g));
    BLAS_TRY(describe_matrix(&k->a, &g->a, batch));
    BLAS_TRY(describe_matrix(&k->b, &g->b, batch));
    BLAS_TRY(describe_matrix(&k->d, &g->d, batch));
    BLAS_TRY(describe_preference(&k->preference, g));
    int found = 0;
    BLAS_TRY(cublasLtMatmulAlgoGetHeuristic(blas, &k->product, &k->a, &k->b, &k->d, &k->d,
                                            &k->preference, 1, &k->choice, &found));
    return found ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

static tr_status check(tr_cuda_call *call, int status)
{
    if (status == CUBLAS_STATUS_SUCCESS)
        return TR_OK;
    if (status == CUBLAS_STATUS_NOT_SUPPORTED)
        return tr_cuda_decline(call, "cuBLASLt has no kernel for it");
    return tr_fail(
        status == CUBLAS_STATUS_ALLOC_FAILED ? TR_NO_MEMORY : ACL_ERROR_RT_INTERNAL_ERROR,
        call->who, "cuBLASLt failed with %s", cublasLtGetStatusName((cublasStatus_t)status));
}

static tr_status choose_kernel(tr_cuda_call *call, kernel *k, const tr_cuda_gemm *g, int32_t batch)
{
    int status = ask_library(call->queue->card->blas, k, g, batch);
    // However it refuses a bias, the caller has another way to add one.
    return check(call, status && g->bias ? CUBLAS_STATUS_NOT_SUPPORTED : status);
}

static char *matrix_at(const tr_cuda_matrix *m, int64_t place)
{
    return m->data + place * m->batch_stride * tr_dtype_size(m->dtype);
}

// For the kernel's batch, from that place on.
static tr_status queue_kernel(tr_cuda_call *call, kernel *k, const tr_cuda_gemm *g, int64_t first)
{
    tr_spare workspace = {0};
    if (k->choice.workspaceSize)
        TR_TRY(tr_cuda_borrow(call->queue, k->choice.workspaceSize, &workspace));
    _Alignas(TR_MAX_ELEMENT_SIZE) char factor[2][TR_MAX_ELEMENT_SIZE];
    tr_write(g->compute, factor[0], tr_integer(1));
    tr_write(g->compute, factor[1], tr_integer(g->adds_d));
    char *d = matrix_at(&g->d, first);
    cublasStatus_t status =
        cublasLtMatmul(call->queue->card->blas, &k->product, factor[0], matrix_at(&g->a, first),
                       &k->a, matrix_at(&g->b, first), &k->b, factor[1], d, &k->d, d, &k->d,
                       &k->choice.algo, workspace.data, workspace.bytes, call->queue->stream);
    if (workspace.data)
        tr_cuda_give_back(call->queue, workspace);
    return check(call, (int)status);
}

// Both kernels are chosen before either runs, so that a declined product has written nothing.
tr_status tr_cuda_queue_gemm(tr_cuda_call *call, const tr_cuda_gemm *gemm)
{
    int32_t last = (gemm->batch - 1) / MOST_BATCH * MOST_BATCH;
    kernel full;
    kernel rest;
    TR_TRY(choose_kernel(call, &rest, gemm, gemm->batch - last));
    if (last > 0)
        TR_TRY(choose_kernel(call, &full, gemm, MOST_BATCH));
    for (int32_t first = 0; first < last; first += MOST_BATCH)
        TR_TRY(queue_kernel(call, &full, gemm, first));
    return queue_kernel(call, &rest, gemm, last);
}
