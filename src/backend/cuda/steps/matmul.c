// Puts a product's operands in forms that cuBLASLt takes, copying those that are not.
#include "plan/steps/matmul.h"
#include "backend/cuda/blas.h"
#include "backend/cuda/nest.h"
#include "backend/cuda/steps/steps.h"

enum { MOST_CALLS = 8 }; // of the library; beyond that, copies make the batch one loop
enum { OUT = TR_MATMUL_OUT, A = TR_MATMUL_A, B = TR_MATMUL_B, BIAS = TR_MATMUL_BIAS };

// The last two, as a bit set.
static unsigned matrix_axes(const tr_cuda_tensor t[])
{
    return 3U << t[OUT].view.rank >> 2;
}

// The distance between rows, if they are dense and apart; else 0.
static int64_t row_pitch(const tr_view *view, int m, int n)
{
    int64_t pitch = view->shape[m] == 1 ? view->shape[n] : view->stride[m];
    bool is_dense = view->shape[n] == 1 || view->stride[n] == 1;
    return is_dense && pitch >= view->shape[n] && pitch <= INT32_MAX ? pitch : 0;
}

static bool suits_library(const tr_view *view, tr_dtype dtype)
{
    int m = view->rank - 2;
    for (int axis = 0; axis < m; axis++)
        if (view->shape[axis] > 1 && view->stride[axis] < 0)
            return false;
    return view->dtype == dtype && (row_pitch(view, m, m + 1) || row_pitch(view, m + 1, m));
}

static tr_status convert_operands(tr_cuda_call *call, tr_cuda_tensor t[], tr_dtype compute)
{
    unsigned matrix = matrix_axes(t);
    tr_dtype read = t[A].view.dtype;
    if (read != t[B].view.dtype || tr_compute_dtype(read) != compute)
        read = compute;
    for (int i = A; i <= B; i++)
        if (!suits_library(&t[i].view, read))
            TR_TRY(tr_cuda_stage(call, &t[i], read, matrix));
    // The bias reaches the library in out's dtype, which must not round it.
    bool keeps_bias = !tr_cuda_has(&t[BIAS]) || t[BIAS].view.dtype == read;
    tr_dtype written = t[OUT].view.dtype == read && keeps_bias ? read : compute;
    return suits_library(&t[OUT].view, written) ? TR_OK
                                                : tr_cuda_detour(call, &t[OUT], written, matrix);
}

static int64_t calls_for(const tr_nest *batches)
{
    return tr_nest_count(batches) / batches->shape[batches->rank - 1];
}

// The innermost loop is the library's batch.
static tr_status find_batches(tr_cuda_call *call, tr_cuda_tensor t[], tr_nest *batches)
{
    unsigned matrix = matrix_axes(t);
    tr_cuda_nest_of(batches, t, B + 1, OUT, matrix);
    if (calls_for(batches) <= MOST_CALLS)
        return TR_OK;
    for (int i = OUT; i <= B; i++)
        if (!tr_is_dense(&t[i].view))
            TR_TRY((i == OUT ? tr_cuda_detour : tr_cuda_stage)(call, &t[i], t[i].view.dtype, ~0U));
    tr_cuda_nest_of(batches, t, B + 1, OUT, matrix);
    return TR_OK;
}

// The library's columns are dense, so it sees the transpose of a matrix whose rows are.
static tr_cuda_matrix matrix_of(const tr_view *view, const tr_nest *batches, int operand)
{
    int m = view->rank - 2;
    bool is_transposed = !row_pitch(view, m, m + 1);
    int outer = m + is_transposed;
    int inner = m + !is_transposed;
    int64_t size = tr_dtype_size(view->dtype);
    int64_t batch_bytes = batches->stride[operand][batches->rank - 1];
    int64_t bits = tr_cuda_outer_bits(batches, operand) | batch_bytes | TR_CUDA_BLAS_ALIGNMENT;
    return (tr_cuda_matrix){.dtype = view->dtype,
                            .rows = view->shape[inner],
                            .columns = view->shape[outer],
                            .leading = row_pitch(view, outer, inner),
                            .batch_stride = batch_bytes / size,
                            .is_transposed = is_transposed,
                            .alignment = (uint32_t)(bits & -bits)};
}

static tr_status queue_batches(tr_cuda_call *call, tr_cuda_gemm *gemm, const tr_nest *batches)
{
    tr_cuda_matrix *const matrix[] = {[OUT] = &gemm->d, [A] = &gemm->b, [B] = &gemm->a};
    for (int64_t number = 0; number < calls_for(batches); number++) {
        for (int i = OUT; i <= B; i++) {
            int64_t address = batches->start[i];
            int64_t rest = number;
            for (int loop = batches->rank - 2; loop >= 0; rest /= batches->shape[loop--])
                address += rest % batches->shape[loop] * batches->stride[i][loop];
            matrix[i]->data = (char *)(uintptr_t)address;
        }
        TR_TRY(tr_cuda_queue_gemm(call, gemm));
    }
    return TR_OK;
}

static bool is_one_dense_row(const tr_cuda_tensor *bias, tr_dtype dtype)
{
    tr_view distinct = tr_cuda_distinct(&bias->view, 0);
    int n = distinct.rank - 1;
    return distinct.dtype == dtype && tr_dtype_in(dtype, TR_FLOATS) && distinct.stride[n] == 1 &&
           tr_count(&distinct) == distinct.shape[n] &&
           tr_cuda_is_aligned(bias, 1U << n, TR_CUDA_VECTOR_BYTES);
}

static void transpose(tr_cuda_tensor t[])
{
    int m = t[OUT].view.rank - 2;
    for (int i = 0; i < TR_MATMUL_VIEWS; i++)
        t[i].view = tr_swap_axes(&t[i].view, m, m + 1);
    tr_cuda_tensor a = t[A];
    t[A] = t[B];
    t[B] = a;
}

tr_status tr_cuda_step_matmul(tr_cuda_call *call, const void *params, tr_cuda_tensor t[])
{
    const tr_matmul_params *matmul = params;
    if (tr_cuda_has(&t[TR_MATMUL_SCALE]))
        return tr_cuda_quantised_product(call, t, matmul->group);
    int m = t[OUT].view.rank - 2;
    const int64_t *shape = t[OUT].view.shape;
    TR_TRY(tr_cuda_check_points(call, tr_max64(shape[m], shape[m + 1])));
    TR_TRY(tr_cuda_check_points(call, t[A].view.shape[m + 1]));
    TR_TRY(tr_cuda_check_points(call, tr_count(&t[OUT].view) / shape[m] / shape[m + 1]));
    tr_nest batches;
    TR_TRY(convert_operands(call, t, matmul->compute));
    TR_TRY(find_batches(call, t, &batches));
    if (!row_pitch(&t[OUT].view, m, m + 1)) {
        transpose(t);
        tr_cuda_nest_of(&batches, t, B + 1, OUT, matrix_axes(t));
    }
    tr_cuda_gemm gemm = {.d = matrix_of(&t[OUT].view, &batches, OUT),
                         .a = matrix_of(&t[B].view, &batches, B),
                         .b = matrix_of(&t[A].view, &batches, A),
                         .compute = matmul->compute,
                         .batch = (int32_t)batches.shape[batches.rank - 1]};
    if (!tr_cuda_has(&t[BIAS]))
        return queue_batches(call, &gemm, &batches);

    // Every call of a batch gets the same kernel, so only the first can decline.
    bool is_in_place = tr_cuda_address(&t[BIAS]) == tr_cuda_address(&t[OUT]);
    if (!is_in_place && is_one_dense_row(&t[BIAS], gemm.d.dtype)) {
        gemm.bias = tr_cuda_address(&t[BIAS]);
        tr_status status = queue_batches(call, &gemm, &batches);
        if (status != TR_CUDA_DECLINED)
            return status;
    }
    if (!is_in_place || t[BIAS].view.dtype != gemm.d.dtype)
        TR_TRY(tr_cuda_assign(call, &t[OUT], &t[BIAS]));
    gemm.bias = NULL;
    gemm.adds_d = true;
    return queue_batches(call, &gemm, &batches);
}

tr_status tr_cuda_product(tr_cuda_call *call, const tr_cuda_tensor *out, const tr_cuda_tensor *a,
                          const tr_cuda_tensor *b, tr_dtype compute)
{
    return tr_cuda_nested(call, tr_cuda_step_matmul, &(tr_matmul_params){.compute = compute},
                          (tr_cuda_tensor[]){*out, *a, *b, tr_cuda_absent, tr_cuda_absent});
}
