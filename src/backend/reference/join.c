#include "plan/steps/join.h"
#include "backend/reference/walk.h"

#include <string.h>

tr_status tr_reference_join(const tr_job *job)
{
    const int axis = ((const tr_join_params *)job->step->params)->axis;
    const tr_view *view = job->step->operand;
    tr_index to = {{0}};
    do {
        tr_index from = to;
        int part = 1;
        for (; from.at[axis] >= view[part].shape[axis]; part++)
            from.at[axis] -= view[part].shape[axis];
        memcpy(tr_element(job, 0, &to), tr_element(job, part, &from),
               (size_t)tr_dtype_size(view->dtype));
    } while (tr_next_index(view, 0, &to));
    return TR_OK;
}
