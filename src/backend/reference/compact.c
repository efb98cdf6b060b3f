#include "plan/steps/compact.h"
#include "backend/reference/walk.h"

#include <string.h>

static void write_entry(const tr_job *job, int64_t entry, int64_t place)
{
    const tr_compact_params *compact = job->step->params;
    const tr_view *out = &job->step->operand[TR_COMPACT_OUT];
    const tr_view *source = &job->step->operand[TR_COMPACT_SOURCE];
    const bool deals = job->step->operands > TR_COMPACT_KEPT;
    if (deals && entry >= source->shape[0]) {
        tr_raise_bad_index(job->fault, entry, source->shape[0]);
        return;
    }
    if (source->slot != TR_NO_SLOT) {
        memcpy(tr_element(job, TR_COMPACT_OUT, &(tr_index){{deals ? place : entry}}),
               tr_element(job, TR_COMPACT_SOURCE, &(tr_index){{deals ? entry : place}}),
               (size_t)tr_dtype_size(out->dtype));
        return;
    }
    for (int64_t axis = out->shape[1] - 1; axis >= 0; place /= compact->shape[axis--])
        tr_store(job, TR_COMPACT_OUT, &(tr_index){{entry, axis}},
                 tr_integer(place % compact->shape[axis]));
}

tr_status tr_reference_compact(const tr_job *job)
{
    int64_t count = 0;
    for (int64_t place = 0; place < job->step->operand[TR_COMPACT_FLAGS].shape[0]; place++)
        if (job->data[TR_COMPACT_FLAGS][place])
            write_entry(job, count++, place);
    tr_store(job, TR_COMPACT_COUNT, &(tr_index){{0}}, tr_integer(count));
    return TR_OK;
}
