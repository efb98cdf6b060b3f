#include "plan/steps/lu.h"
#include "backend/reference/walk.h"

#include <math.h>
#include <stdlib.h>

static void put(const tr_job *job, int operand, const tr_index *index, double value)
{
    if (job->step->operand[operand].slot != TR_NO_SLOT)
        tr_store(job, operand, index, tr_real(value));
}

// Each row of `m` is a row of a and then of P. Returns the pivot, negated if rows were exchanged.
static double eliminate(double *m, int64_t n, int64_t k)
{
    const int64_t width = 2 * n;
    int64_t best = k;
    for (int64_t row = k + 1; row < n; row++)
        if (fabs(m[row * width + k]) > fabs(m[best * width + k]))
            best = row;
    for (int64_t col = 0; col < width; col++) {
        double held = m[k * width + col];
        m[k * width + col] = m[best * width + col];
        m[best * width + col] = held;
    }
    const double pivot = m[k * width + k];
    for (int64_t row = k + 1; row < n; row++) {
        m[row * width + k] /= pivot == 0 ? 1 : pivot;
        for (int64_t col = k + 1; col < n; col++)
            m[row * width + col] -= m[row * width + k] * m[k * width + col];
    }
    return best == k ? pivot : -pivot;
}

// Turns one column of P into that of the inverse.
static void substitute(double *m, int64_t n, int64_t col)
{
    const int64_t width = 2 * n;
    double *x = m + n + col;
    for (int64_t row = 0; row < n; row++)
        for (int64_t k = 0; k < row; k++)
            x[row * width] -= m[row * width + k] * x[k * width];
    for (int64_t row = n - 1; row >= 0; row--) {
        for (int64_t k = row + 1; k < n; k++)
            x[row * width] -= m[row * width + k] * x[k * width];
        x[row * width] /= m[row * width + row];
    }
}

static void factor(const tr_job *job, tr_index index, double *m)
{
    const tr_view *a = &job->step->operand[TR_LU_A];
    const unsigned leading = ~(3U << (a->rank - 2));
    const int64_t n = tr_lu_order(job->step);
    const int64_t *at = &index.at[a->rank - 2];
    do {
        m[at[0] * 2 * n + at[1]] = tr_load(job, TR_LU_A, &index).re;
        m[at[0] * 2 * n + n + at[1]] = at[0] == at[1];
    } while (tr_next_index(a, leading, &index));
    double sign = 1;
    double logarithm = 0;
    for (int64_t k = 0; k < n; k++) {
        double pivot = eliminate(m, n, k);
        sign *= (pivot > 0) - (pivot < 0);
        logarithm += log(fabs(pivot));
    }
    put(job, TR_LU_SIGN, &index, sign == 0 ? 0 : sign);
    put(job, TR_LU_LOGARITHM, &index, logarithm);
    do {
        put(job, TR_LU_FACTORS, &index, m[at[0] * 2 * n + at[1]]);
        put(job, TR_LU_PERMUTATION, &index, m[at[0] * 2 * n + n + at[1]]);
    } while (tr_next_index(a, leading, &index));
    for (int64_t col = 0; col < n && n <= TR_LU_MOST_INVERTED; col++)
        substitute(m, n, col);
    do
        put(job, TR_LU_INVERSE, &index, m[at[0] * 2 * n + n + at[1]]);
    while (tr_next_index(a, leading, &index));
}

tr_status tr_reference_lu(const tr_job *job)
{
    const tr_view *a = &job->step->operand[TR_LU_A];
    const size_t n = (size_t)tr_lu_order(job->step);
    double *m = calloc(2 * n * n, sizeof *m);
    if (!m)
        return tr_fail(TR_NO_MEMORY, "lu", "no host memory for a matrix");
    tr_index index = {{0}};
    do
        factor(job, index, m);
    while (tr_next_index(a, 3U << (a->rank - 2), &index));
    free(m);
    return TR_OK;
}
