// Products with quantised weights: our own kernel for a few rows, and else the library on a copy.
#include "backend/cuda/kernels/quantised.h"
#include "backend/cuda/nest.h"
#include "backend/cuda/steps/steps.h"
#include "plan/steps/map.h"
#include "plan/steps/matmul.h"

enum { FEW_ROWS = 4 * TR_CUDA_PRODUCT_ROWS, CHUNKS = 2 * TR_CUDA_SPAN / TR_CUDA_CHUNK };
enum { OUT, A, WEIGHTS, SCALE, BIAS, OPERANDS };

TR_CUDA_SAME_OPERAND(TR_MATMUL_B, WEIGHTS);
TR_CUDA_SAME_OPERAND(TR_MATMUL_BIAS, BIAS);
_Static_assert(TR_MATMUL_SPAN % TR_CUDA_SPAN == 0, "a span has one scale");

// The operands have the weights' axes.
static tr_status describe_columns(tr_cuda_call *call, tr_cuda_quantised_args *a, tr_cuda_tensor t[],
                                  int64_t group)
{
    tr_cuda_tensor *weights = &t[WEIGHTS];
    unsigned depth = 1U << (weights->view.rank - 2);
    a->has_nibbles = weights->view.dtype == TR_I4;
    if (a->has_nibbles) {
        weights->storage = (char *)((uintptr_t)weights->storage * 2);
        weights->view.dtype = TR_I8;
    }
    TR_TRY(tr_cuda_lines_of(call, &a->columns, t,
                            (tr_cuda_line_spec){depth, 1, OPERANDS, WEIGHTS, CHUNKS}));
    a->spans_in_group = tr_ceil_div(group, TR_CUDA_SPAN);
    a->has_whole_spans = a->columns.step[WEIGHTS] == 1 &&
                         tr_cuda_is_aligned(weights, depth, TR_CUDA_VECTOR_BYTES << a->has_nibbles);
    return tr_cuda_check_points(call, a->columns.length);
}

static tr_status multiply_rows(tr_cuda_call *call, const tr_cuda_tensor t[], int64_t group,
                               int64_t first)
{
    static const int with_rows[] = {OUT, A, BIAS};
    int m = t[OUT].view.rank - 2;
    tr_cuda_quantised_args a = {
        .rows = (int)tr_min64(t[OUT].view.shape[m] - first, TR_CUDA_PRODUCT_ROWS)};
    tr_cuda_tensor own[OPERANDS] = {t[OUT], t[A], t[WEIGHTS], t[SCALE], t[BIAS]};
    for (size_t k = 0; k < TR_COUNT_OF(with_rows); k++) {
        tr_view *view = &own[with_rows[k]].view;
        if (view->slot == TR_NO_SLOT)
            continue;
        a.row_bytes[with_rows[k]] = tr_bytes_along(view, m);
        *view = tr_slice(view, m, first, 1, 1);
    }
    own[A].view = tr_swap_axes(&own[A].view, m, m + 1);
    own[A].view = tr_expand(&own[A].view, &t[WEIGHTS].view);
    TR_TRY(describe_columns(call, &a, own, group));
    if (a.row_bytes[A] % TR_CUDA_VECTOR_BYTES != 0)
        a.columns.dense &= ~(1U << A);
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_quantised, tr_cuda_line_groups(&a.columns), &a);
}

// Replaces the weights by floats that lie the same way.
static tr_status expand(tr_cuda_call *call, tr_cuda_tensor *weights, const tr_cuda_tensor *scale,
                        tr_dtype dtype, int64_t group)
{
    const tr_view *view = &weights->view;
    int k = view->rank - 2;
    unsigned kept = 3U << k;
    for (int axis = 0; axis < k && tr_cuda_has(scale); axis++)
        kept |= (unsigned)(scale->view.stride[axis] != 0) << axis;
    tr_cuda_tensor t[OPERANDS] = {tr_cuda_absent, tr_cuda_absent, *weights, *scale, tr_cuda_absent};
    t[WEIGHTS].view = tr_cuda_distinct(view, kept);
    bool is_along = tr_abs64(view->stride[k]) < tr_abs64(view->stride[k + 1]);
    TR_TRY(tr_cuda_scratch(call, &t[OUT], &t[WEIGHTS].view, dtype, 0));
    if (is_along) {
        t[OUT].view.stride[k] = 1;
        t[OUT].view.stride[k + 1] = view->shape[k];
    }
    *weights = tr_cuda_seen_as(&t[OUT], tr_expand(&t[OUT].view, view));
    tr_cuda_quantised_args a = {.rows = 0};
    TR_TRY(describe_columns(call, &a, t, group));
    return TR_CUDA_LAUNCH(call, tr_cuda_launch_expand, tr_cuda_line_groups(&a.columns), &a);
}

// A 16-bit float holds the bare weights exactly, so tensor cores can take them, and one scale for
// each column can follow.
static tr_status scale_afterwards(tr_cuda_call *call, tr_cuda_tensor t[], int64_t group)
{
    tr_cuda_tensor sums;
    TR_TRY(expand(call, &t[WEIGHTS], &tr_cuda_absent, t[A].view.dtype, group));
    TR_TRY(tr_cuda_scratch(call, &sums, &t[OUT].view, TR_F32, 0));
    TR_TRY(tr_cuda_product(call, &sums, &t[A], &t[WEIGHTS], TR_F32));
    t[SCALE].view = tr_expand(&t[SCALE].view, &sums.view);
    tr_map_params map = {tr_cuda_has(&t[BIAS]) ? TR_FN_mul_add : TR_FN_mul, TR_F32};
    return tr_cuda_nested(call, tr_cuda_step_map, &map,
                          (tr_cuda_tensor[]){t[OUT], sums, t[SCALE], t[BIAS]});
}

tr_status tr_cuda_quantised_product(tr_cuda_call *call, tr_cuda_tensor t[], int64_t group)
{
    int m = t[OUT].view.rank - 2;
    int64_t rows = t[OUT].view.shape[m];
    if (rows <= FEW_ROWS) {
        for (int64_t first = 0; first < rows; first += TR_CUDA_PRODUCT_ROWS)
            TR_TRY(multiply_rows(call, t, group, first));
        return TR_OK;
    }
    if (t[SCALE].view.shape[m] == 1 && tr_dtype_in(t[A].view.dtype, TR_HALVES))
        return scale_afterwards(call, t, group);
    TR_TRY(expand(call, &t[WEIGHTS], &t[SCALE], TR_F32, group));
    t[SCALE] = tr_cuda_absent;
    return tr_cuda_step_matmul(call, &(tr_matmul_params){.compute = TR_F32}, t);
}
