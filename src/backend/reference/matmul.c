#include "plan/steps/matmul.h"
#include "backend/reference/walk.h"

// An operand's element as the compute type holds it, or `absent` if there is no such operand.
// It overwrites the last two places of `index`.
static tr_number element(const tr_job *job, int operand, tr_index *index, int64_t row, int64_t col,
                         int absent)
{
    const tr_matmul_params *matmul = job->step->params;
    const tr_view *view = &job->step->operand[operand];
    if (view->slot == TR_NO_SLOT)
        return tr_integer(absent);
    index->at[view->rank - 2] = row;
    index->at[view->rank - 1] = col;
    if (view->dtype == matmul->compute)
        return tr_load(job, operand, index);
    return tr_cast(matmul->compute, tr_load(job, operand, index));
}

static tr_number product_at(const tr_job *job, tr_index index)
{
    const tr_matmul_params *matmul = job->step->params;
    const tr_view *a = &job->step->operand[TR_MATMUL_A];
    int64_t m = index.at[a->rank - 2];
    int64_t n = index.at[a->rank - 1];
    bool is_complex = tr_dtype_in(matmul->compute, TR_COMPLEX);
    tr_number sum = element(job, TR_MATMUL_BIAS, &index, m, n, 0);
    for (int64_t k = 0; k < a->shape[a->rank - 1]; k++) {
        tr_number x = element(job, TR_MATMUL_A, &index, m, k, 0);
        tr_number w = element(job, TR_MATMUL_B, &index, k, n, 0);
        if (job->step->operand[TR_MATMUL_SCALE].slot != TR_NO_SLOT)
            w.re *= element(job, TR_MATMUL_SCALE, &index, k / matmul->group, n, 1).re;
        sum.bits += x.bits * w.bits;
        sum.re += x.re * w.re - (is_complex ? x.im * w.im : 0);
        sum.im += is_complex ? x.re * w.im + x.im * w.re : 0;
    }
    return tr_dtype_in(matmul->compute, TR_INEXACT) ? tr_complex(sum.re, sum.im)
                                                    : tr_integer(sum.bits);
}

tr_status tr_reference_matmul(const tr_job *job)
{
    tr_index index = {{0}};
    do
        tr_store(job, TR_MATMUL_OUT, &index, product_at(job, index));
    while (tr_next_index(&job->step->operand[TR_MATMUL_OUT], 0, &index));
    return TR_OK;
}
