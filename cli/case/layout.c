// Where a tensor of a case lies: its view and its storage.
#include "case/data.h"

#include <string.h>

void tr_spec_strides(const tr_tensor_spec *tensor, int64_t stride[TR_SPEC_RANK])
{
    int64_t dense = 1;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        stride[axis] = tensor->has_strides ? tensor->stride[axis] : dense;
        dense = tr_capped_mul(dense, tr_max64(tensor->shape[axis], 1));
    }
}

int64_t tr_spec_count(const tr_tensor_spec *tensor)
{
    int64_t count = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        count = tr_capped_mul(count, tr_max64(tensor->shape[axis], 0));
    return count;
}

tr_view tr_spec_view(const tr_tensor_spec *tensor)
{
    int64_t stride[TR_SPEC_RANK];
    tr_spec_strides(tensor, stride);
    int skipped = tensor->rank > TR_MAX_RANK ? tensor->rank - TR_MAX_RANK : 0;
    tr_view view = {.dtype = tensor->dtype, .offset = tensor->offset};
    for (int axis = skipped; axis < tensor->rank; axis++) {
        view.shape[view.rank] = tensor->shape[axis];
        view.stride[view.rank++] = stride[axis];
    }
    return view;
}

// Not tr_checked_span, which judges the library and stops at TR_MAX_RANK.
bool tr_spec_span(const tr_tensor_spec *tensor, tr_span *span)
{
    int64_t stride[TR_SPEC_RANK], count = tr_spec_count(tensor);
    tr_spec_strides(tensor, stride);
    *span = (tr_span){0, 0};
    if (count == 0 || count == INT64_MAX)
        return count == 0;
    int64_t edge[2] = {tensor->offset, tensor->offset}; // the last element and the first
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t reach;
        if (__builtin_mul_overflow(stride[axis], tensor->shape[axis] - 1, &reach) ||
            __builtin_add_overflow(edge[reach < 0], reach, &edge[reach < 0]))
            return false;
    }
    if (edge[1] < 0 || edge[0] == INT64_MAX)
        return false;
    span->first = tensor->dtype == TR_I4 ? edge[1] / 2 : tr_bytes_of(tensor->dtype, edge[1]);
    span->end = tr_bytes_of(tensor->dtype, edge[0] + 1);
    return span->end != INT64_MAX;
}

static int64_t bytes_needed(const tr_tensor_spec *tensor)
{
    tr_span span;
    return tr_spec_span(tensor, &span) ? span.end : 0;
}

int64_t tr_storage_bytes(const tr_case *c, const tr_tensor_spec *owner)
{
    if (owner->storage)
        return tr_bytes_of(owner->dtype, owner->storage);
    int64_t bytes = 0;
    for (int i = 0; i < c->op->params; i++)
        for (int member = 0; member < c->spec[i].tensors; member++)
            if (tr_storage_owner(c, &c->spec[i].tensor[member]) == owner)
                bytes = tr_max64(bytes, bytes_needed(&c->spec[i].tensor[member]));
    return bytes;
}

int64_t tr_storage_length(const tr_case *c, const tr_tensor_spec *tensor)
{
    int64_t bytes = tr_storage_bytes(c, tr_storage_owner(c, tensor));
    return tensor->dtype == TR_I4 ? tr_capped_mul(bytes, 2) : bytes / tr_dtype_size(tensor->dtype);
}

int tr_storage_shape(const tr_case *c, const tr_tensor_spec *tensor, int64_t shape[TR_SPEC_RANK])
{
    if (tensor->has_strides || tensor->offset || tensor->storage || tensor->shares) {
        shape[0] = tr_storage_length(c, tensor);
        return 1;
    }
    memcpy(shape, tensor->shape, sizeof tensor->shape);
    return tensor->rank;
}
