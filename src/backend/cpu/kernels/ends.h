// Vectors of indices, and the lists of plan/ends.h.
#pragma once

#include "backend/cpu/kernel.h"
#include "backend/cpu/kernels/unaligned.h"
#include "plan/ends.h"

// A vector operand, whose stride counts bytes.
typedef struct {
    const char *data;
    int64_t stride, count;
    bool is_wide;
} tr_list;

static inline tr_list tr_list_of(const tr_job *job, int operand)
{
    const tr_view *view = &job->step->operand[operand];
    if (view->slot == TR_NO_SLOT)
        return (tr_list){0};
    return (tr_list){job->data[operand], view->stride[0] * tr_dtype_size(view->dtype),
                     view->shape[0], view->dtype == TR_I64};
}

TR_INLINE int64_t tr_listed(const tr_list *list, int64_t at)
{
    return read_index(list->data + at * list->stride, list->is_wide);
}

// Raises a fault if they are bad.
static inline bool tr_check_ends(tr_fault *fault, tr_list ends, int64_t count)
{
    for (int64_t at = 0, first = 0; at < ends.count; at++) {
        int64_t end = tr_listed(&ends, at);
        if (!tr_is_good_end(first, end, count)) {
            tr_raise_bad_index(fault, tr_blamed_for_end(first, end), count + 1);
            return false;
        }
        first = end;
    }
    return true;
}
