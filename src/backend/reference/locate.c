#include "plan/steps/locate.h"
#include "backend/reference/walk.h"

static int64_t locate(const tr_job *job, int64_t base, int64_t given)
{
    const tr_gather_params *axis = job->step->params;
    int64_t entry = tr_gather_entry(axis, given);
    if (entry < 0 || entry >= axis->limit) {
        tr_raise_bad_index(job->fault, given, axis->limit);
        return TR_NOWHERE;
    }
    return base == TR_NOWHERE ? TR_NOWHERE : base + entry * axis->stride;
}

tr_status tr_reference_locate(const tr_job *job)
{
    tr_index at = {{0}};
    do
        tr_store(job, 0, &at,
                 tr_integer(locate(job, tr_load(job, 1, &at).bits, tr_load(job, 2, &at).bits)));
    while (tr_next_index(&job->step->operand[0], 0, &at));
    return TR_OK;
}
