#include "plan/steps/pad.h"
#include "backend/reference/walk.h"

#include <string.h>

// The entry that stands at `place` of an axis, or -1 for the constant.
static int64_t entry_at(tr_pad_mode mode, int64_t place, int64_t width)
{
    if (place >= 0 && place < width)
        return place;
    switch (mode) {
    case TR_PAD_REFLECT:
        return place < 0 ? -place : 2 * (width - 1) - place;
    case TR_PAD_REPLICATE:
        return place < 0 ? 0 : width - 1;
    case TR_PAD_WRAP:
        return place < 0 ? place + width : place - width;
    default:
        return -1;
    }
}

tr_status tr_reference_pad(const tr_job *job)
{
    const tr_pad_params *pad = job->step->params;
    const tr_view *in = &job->step->operand[1];
    tr_index to = {{0}};
    do {
        tr_index from = {{0}};
        bool is_constant = false;
        for (int axis = 0; axis < in->rank; axis++) {
            from.at[axis] = entry_at(pad->mode, to.at[axis] + pad->origin[axis], in->shape[axis]);
            is_constant |= from.at[axis] < 0;
        }
        memcpy(tr_element(job, 0, &to), is_constant ? pad->constant : tr_element(job, 1, &from),
               (size_t)tr_dtype_size(in->dtype));
    } while (tr_next_index(&job->step->operand[0], 0, &to));
    return TR_OK;
}
