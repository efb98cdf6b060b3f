#include "plan/steps/segments.h"
#include "backend/reference/walk.h"
#include "plan/ends.h"

#include <string.h>

static void fill_place(const tr_job *job, const tr_index *place, const tr_index *segment)
{
    const tr_view *source = &job->step->operand[TR_SEGMENTS_SOURCE];
    if (source->slot == TR_NO_SLOT)
        tr_store(job, TR_SEGMENTS_OUT, place, tr_integer(segment->at[0]));
    else
        memcpy(tr_element(job, TR_SEGMENTS_OUT, place),
               tr_element(job, TR_SEGMENTS_SOURCE, segment), (size_t)tr_dtype_size(source->dtype));
}

tr_status tr_reference_segments(const tr_job *job)
{
    const bool are_ends = ((const tr_segments_params *)job->step->params)->are_ends;
    const int64_t count = job->step->operand[TR_SEGMENTS_OUT].shape[0];
    tr_index place = {{0}};
    tr_index segment = {{0}};
    for (; segment.at[0] < job->step->operand[TR_SEGMENTS_LENGTHS].shape[0]; segment.at[0]++) {
        int64_t end =
            tr_load(job, TR_SEGMENTS_LENGTHS, &segment).bits + (are_ends ? 0 : place.at[0]);
        if (!tr_is_good_end(place.at[0], end, count)) {
            tr_raise_bad_index(job->fault, tr_blamed_for_end(place.at[0], end), count + 1);
            return TR_OK;
        }
        for (; place.at[0] < end; place.at[0]++)
            fill_place(job, &place, &segment);
    }
    if (!are_ends && place.at[0] < count)
        tr_raise_bad_index(job->fault, segment.at[0], segment.at[0]);
    for (; are_ends && place.at[0] < count; place.at[0]++)
        fill_place(job, &place, &segment);
    return TR_OK;
}
