#include "plan/steps/route.h"
#include "backend/reference/walk.h"
#include "core/diag.h"

#include <stdlib.h>

static void route_line(const tr_job *job, tr_index at, double *sums)
{
    const tr_view *out = &job->step->operand[TR_ROUTE_OUT];
    const int64_t count = job->step->operand[TR_ROUTE_VALUES].shape[out->rank - 1];
    const int64_t limit = out->shape[out->rank - 1];
    int64_t *place = &at.at[out->rank - 1];
    for (*place = 0; *place < count; ++*place) {
        const int64_t entry = tr_load(job, TR_ROUTE_INDEX, &at).bits;
        if (entry < 0 || entry >= limit)
            tr_raise_bad_index(job->fault, entry, limit);
        else
            sums[entry] += tr_load(job, TR_ROUTE_VALUES, &at).re;
    }
    for (*place = 0; *place < limit; ++*place) {
        tr_store(job, TR_ROUTE_OUT, &at, tr_real(sums[*place]));
        sums[*place] = 0;
    }
}

tr_status tr_reference_route(const tr_job *job)
{
    const tr_view *out = &job->step->operand[TR_ROUTE_OUT];
    double *sums = calloc((size_t)out->shape[out->rank - 1], sizeof *sums);
    if (!sums)
        return tr_fail(TR_NO_MEMORY, "route", "no host memory for the sums of a line");
    tr_index at = {{0}};
    do
        route_line(job, at, sums);
    while (tr_next_index(out, 1U << (out->rank - 1), &at));
    free(sums);
    return TR_OK;
}
