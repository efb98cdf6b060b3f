#include "plan/steps/segments.h"
#include "backend/reference/ends.h"

tr_status tr_reference_segments(const tr_job *job)
{
    const tr_segments_params *segments = job->step->params;
    const int64_t count = job->step->operand[0].shape[0];
    const int64_t ends = job->step->operand[1].shape[0];
    const bool are_good = tr_are_good_ends(job, 1, count);
    int64_t segment = 0;
    for (tr_index place = {{0}}; place.at[0] < count; place.at[0]++) {
        while (are_good && tr_end_at(job, 1, segment, count) <= place.at[0])
            segment++;
        tr_store(job, 0, &place, tr_integer(segment));
    }
    if (segments->must_cover && segment == ends)
        tr_raise_bad_index(job->fault, ends, ends);
    return TR_OK;
}
