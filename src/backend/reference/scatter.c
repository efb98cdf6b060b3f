#include "plan/steps/scatter.h"
#include "backend/reference/evaluate.h"
#include "backend/reference/walk.h"

#include <string.h>

static void scatter_element(const tr_job *job, const tr_index *index)
{
    const tr_scatter_params *scatter = job->step->params;
    tr_dtype dtype = job->step->operand[0].dtype;
    int64_t entry = tr_load(job, 2, index).bits;
    if (entry < 0 || entry >= scatter->limit) {
        tr_raise_bad_index(job->fault, entry, scatter->limit);
        return;
    }
    char *place = tr_element(job, 0, index) + entry * scatter->stride * tr_dtype_size(dtype);
    tr_number terms[] = {tr_read(dtype, place), tr_load(job, 1, index)};
    tr_scatter_mode mode = scatter->mode;
    if (mode == TR_SCATTER_ADD || mode == TR_SCATTER_MULTIPLY)
        tr_write(dtype, place,
                 tr_evaluate(mode == TR_SCATTER_ADD ? TR_FN_add : TR_FN_mul, dtype, terms));
    else if (mode == TR_SCATTER_REPLACE || tr_scatter_prefers(mode, terms[1], terms[0]))
        memcpy(place, tr_element(job, 1, index), (size_t)tr_dtype_size(dtype));
}

tr_status tr_reference_scatter(const tr_job *job)
{
    tr_index index = {{0}};
    do
        scatter_element(job, &index);
    while (tr_next_index(&job->step->operand[0], 0, &index));
    return TR_OK;
}
