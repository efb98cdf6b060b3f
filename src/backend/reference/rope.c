#include "plan/steps/rope.h"
#include "backend/reference/walk.h"

#include <stdlib.h>

// R(x)[j].
static double rotated(const tr_job *job, const double *x, int64_t width, int64_t j)
{
    const tr_rope_params *rope = job->step->params;
    if (rope->mode == TR_ROPE_MATRIX) {
        double sum = 0;
        for (int64_t i = 0; i < width; i++)
            sum += x[i] * tr_load(job, TR_ROPE_ROTATE, &(tr_index){{i, j}}).re;
        return sum;
    }
    int64_t part = rope->mode == TR_ROPE_QUARTER ? width / 4 : width / 2;
    if (rope->mode == TR_ROPE_INTERLEAVE)
        part = 1;
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): planning refuses a width that has no parts
    return j / part % 2 == 0 ? -x[j + part] : x[j - part];
}

static void rope_row(const tr_job *job, tr_index index, double *x)
{
    const tr_rope_params *rope = job->step->params;
    int last = job->step->operand[0].rank - 1;
    int64_t width = job->step->operand[0].shape[last];
    for (int64_t j = 0; j < width; j++) {
        index.at[last] = j;
        int64_t place = rope->mode == TR_ROPE_INTERLEAVE_HALF ? j / 2 + j % 2 * (width / 2) : j;
        x[place] = tr_load(job, TR_ROPE_X, &index).re;
    }
    for (int64_t j = 0; j < width; j++) {
        index.at[last] = j;
        double result = x[j] * tr_load(job, TR_ROPE_COS, &index).re +
                        rotated(job, x, width, j) * tr_load(job, TR_ROPE_SIN, &index).re;
        tr_store(job, TR_ROPE_OUT, &index, tr_real(result));
    }
}

tr_status tr_reference_rope(const tr_job *job)
{
    const tr_view *out = &job->step->operand[0];
    int last = out->rank - 1;
    double *row = calloc((size_t)out->shape[last], sizeof *row);
    if (!row)
        return tr_fail(TR_NO_MEMORY, "rope", "no host memory for a row");
    tr_index index = {{0}};
    do
        rope_row(job, index, row);
    while (tr_next_index(out, 1U << last, &index));
    free(row);
    return TR_OK;
}
