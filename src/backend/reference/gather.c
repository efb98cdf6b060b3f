#include "plan/steps/gather.h"
#include "backend/reference/walk.h"

#include <string.h>

static void gather_element(const tr_job *job, const tr_index *index)
{
    const tr_gather_params *gather = job->step->params;
    int64_t size = tr_dtype_size(job->step->operand[0].dtype);
    int64_t given = tr_load(job, 2, index).bits;
    int64_t entry = tr_gather_entry(gather, given);
    char *out = tr_element(job, 0, index);
    if (entry >= 0 && entry < gather->limit) {
        memcpy(out, tr_element(job, 1, index) + entry * gather->stride * size, (size_t)size);
    } else {
        tr_raise_bad_index(job->fault, given, gather->limit);
        memset(out, 0, (size_t)size);
    }
}

tr_status tr_reference_gather(const tr_job *job)
{
    tr_index index = {{0}};
    do
        gather_element(job, &index);
    while (tr_next_index(&job->step->operand[0], 0, &index));
    return TR_OK;
}
