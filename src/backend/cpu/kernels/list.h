// Vector operands, read an element at a time.
#pragma once

#include "backend/cpu/kernel.h"
#include "backend/cpu/kernels/unaligned.h"

// The stride counts bytes. An absent operand has no data.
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

// For i32 or i64.
TR_INLINE int64_t tr_listed(const tr_list *list, int64_t at)
{
    return read_index(list->data + at * list->stride, list->is_wide);
}
