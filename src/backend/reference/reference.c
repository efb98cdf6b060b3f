#include "backend/reference/reference.h"

#include "backend/reference/walk.h"

tr_status tr_reference_run(const tr_job *job)
{
#define ROW(KIND, kind) [TR_STEP_##KIND] = tr_reference_##kind,
    static tr_status (*const run[])(const tr_job *) = {TR_STEP_KINDS(ROW)};
    return run[job->step->kind](job);
}

bool tr_next_index(const tr_view *shape, unsigned skip, tr_index *index)
{
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (skip >> axis & 1)
            continue;
        if (++index->at[axis] < shape->shape[axis])
            return true;
        index->at[axis] = 0;
    }
    return false;
}

static int64_t distance(const tr_view *view, const tr_index *index)
{
    int64_t elements = 0;
    for (int axis = 0; axis < view->rank; axis++)
        elements += index->at[axis] * view->stride[axis];
    return elements;
}

char *tr_element(const tr_job *job, int operand, const tr_index *index)
{
    const tr_view *view = &job->step->operand[operand];
    return job->data[operand] + distance(view, index) * tr_dtype_size(view->dtype);
}

tr_number tr_load(const tr_job *job, int operand, const tr_index *index)
{
    const tr_view *view = &job->step->operand[operand];
    if (view->dtype != TR_I4)
        return tr_read(view->dtype, tr_element(job, operand, index));
    int64_t nibble = (view->offset & 1) + distance(view, index);
    int bits = (uint8_t)job->data[operand][nibble >> 1] >> (4 * (nibble & 1)) & 15;
    return tr_integer(bits < 8 ? bits : bits - 16);
}

void tr_store(const tr_job *job, int operand, const tr_index *index, tr_number value)
{
    tr_write(job->step->operand[operand].dtype, tr_element(job, operand, index), value);
}
