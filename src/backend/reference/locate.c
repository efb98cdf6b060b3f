#include "plan/steps/locate.h"
#include "backend/reference/walk.h"

static int64_t locate_at(const tr_job *job, const tr_index *at)
{
    const tr_locate_params *locate = job->step->params;
    int64_t found = locate->base;
    for (int k = 0; k + 1 < job->step->operands; k++) {
        const tr_gather_params *axis = &locate->axis[k];
        int64_t given = tr_load(job, k + 1, at).bits;
        int64_t entry = tr_gather_entry(axis, given);
        if (entry < 0 || entry >= axis->limit) {
            tr_raise_bad_index(job->fault, given, axis->limit);
            return TR_NOWHERE;
        }
        found += entry * axis->stride;
    }
    return found;
}

tr_status tr_reference_locate(const tr_job *job)
{
    tr_index at = {{0}};
    do
        tr_store(job, 0, &at, tr_integer(locate_at(job, &at)));
    while (tr_next_index(&job->step->operand[0], 0, &at));
    return TR_OK;
}
