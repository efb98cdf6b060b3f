#include "plan/steps/solve.h"
#include "backend/reference/walk.h"
#include "core/diag.h"
#include "math/complex.h"

#include <stdlib.h>

static tr_index placed(const tr_job *job, tr_index index, int64_t row, int64_t col)
{
    int last = job->step->operand[TR_SOLVE_X].rank - 1;
    index.at[last - 1] = row;
    index.at[last] = col;
    return index;
}

static tr_pair element(const tr_job *job, int operand, tr_index index)
{
    tr_number value = tr_load(job, operand, &index);
    return (tr_pair){value.re, value.im};
}

// `x` has room for the column, which it keeps unrounded.
static void solve_column(const tr_job *job, tr_index index, int64_t n, tr_pair *x)
{
    const tr_solve_params *solve = job->step->params;
    const bool is_complex = tr_dtype_in(solve->compute, TR_COMPLEX);
    const int64_t col = index.at[job->step->operand[TR_SOLVE_X].rank - 1];
    for (int64_t solved = 0; solved < n; solved++) {
        int64_t row = solve->is_upper ? n - 1 - solved : solved;
        const tr_index place = placed(job, index, row, col);
        tr_pair rest = element(job, TR_SOLVE_B, place);
        for (int64_t i = 0; i < solved; i++) {
            int64_t known = solve->is_upper ? n - 1 - i : i;
            tr_pair a = element(job, TR_SOLVE_A, placed(job, index, row, known));
            rest.re -= a.re * x[known].re - a.im * x[known].im;
            rest.im -= is_complex ? a.re * x[known].im + a.im * x[known].re : 0;
        }
        tr_pair diagonal = element(job, TR_SOLVE_A, placed(job, index, row, row));
        if (solve->has_unit_diagonal)
            x[row] = rest;
        else
            x[row] =
                is_complex ? tr_complex_div(rest, diagonal) : (tr_pair){rest.re / diagonal.re, 0};
        tr_store(job, TR_SOLVE_X, &place, tr_complex(x[row].re, x[row].im));
    }
}

tr_status tr_reference_solve(const tr_job *job)
{
    const tr_view *x = &job->step->operand[TR_SOLVE_X];
    int64_t n = x->shape[x->rank - 2];
    tr_pair *column = calloc((size_t)n, sizeof *column);
    if (!column)
        return tr_fail(TR_NO_MEMORY, "solve", "no host memory for a column of the solution");
    tr_index index = {{0}};
    do
        solve_column(job, index, n, column);
    while (tr_next_index(x, 1U << (x->rank - 2), &index));
    free(column);
    return TR_OK;
}
