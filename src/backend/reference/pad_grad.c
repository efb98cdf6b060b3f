#include "backend/reference/pad_entry.h"
#include "backend/reference/walk.h"

#include <stdlib.h>

tr_status tr_reference_pad_grad(const tr_job *job)
{
    const tr_pad_params *pad = job->step->params;
    const tr_view *out = &job->step->operand[0];
    double *sums = calloc((size_t)tr_count(out), sizeof *sums);
    if (!sums)
        return tr_fail(TR_NO_MEMORY, "pad grad", "no host memory for its sums");
    tr_index index = {{0}};
    do {
        int64_t place = 0;
        for (int axis = 0; axis < out->rank; axis++)
            place = place * out->shape[axis] +
                    entry_at(pad->mode, index.at[axis] + pad->origin[axis], out->shape[axis]);
        sums[place] += tr_load(job, 1, &index).re;
    } while (tr_next_index(&job->step->operand[1], 0, &index));
    const double *sum = sums;
    do
        tr_store(job, 0, &index, tr_real(*sum++));
    while (tr_next_index(out, 0, &index));
    free(sums);
    return TR_OK;
}
