#include "backend/reference/pad_entry.h"
#include "backend/reference/walk.h"

#include <string.h>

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
