#include "plan/steps/map.h"
#include "backend/fault.h"
#include "backend/reference/evaluate.h"
#include "backend/reference/walk.h"

#include <string.h>

static void copy_element(const tr_job *job, const tr_index *index)
{
    tr_dtype dtype = job->step->operand[0].dtype;
    if (dtype == job->step->operand[1].dtype)
        memmove(tr_element(job, 0, index), tr_element(job, 1, index), (size_t)tr_dtype_size(dtype));
    else
        tr_store(job, 0, index, tr_load(job, 1, index));
}

static void map_element(const tr_job *job, const tr_index *index)
{
    const tr_map_params *map = job->step->params;
    tr_number in[TR_MAX_INPUTS] = {0};
    for (int i = 1; i < job->step->operands; i++)
        in[i - 1] = tr_cast(map->compute, tr_load(job, i, index));
    if (tr_divides(map->fn, map->compute) && in[1].bits == 0)
        tr_raise(job->fault, TR_FAULT_ZERO_DIVISOR, 0, 0);
    tr_store(job, 0, index, tr_cast(map->compute, tr_evaluate(map->fn, map->compute, in)));
}

tr_status tr_reference_map(const tr_job *job)
{
    const tr_map_params *map = job->step->params;
    tr_index index = {{0}};
    do
        (map->fn == TR_FN_copy ? copy_element : map_element)(job, &index);
    while (tr_next_index(&job->step->operand[0], 0, &index));
    return TR_OK;
}
