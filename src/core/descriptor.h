// What the opaque aclnn descriptors hold. Planning reads these fields and keeps no pointer to
// them. Routes other than aclnn fill descriptors of their own on the stack.
#pragma once

#include "core/view.h"

// A descriptor is judged when an operator uses it, not when it is made: clients make many that
// they never use.
struct aclTensor {
    tr_view view;  // if rank is above TR_MAX_RANK, only its dtype is meaningful
    uint64_t rank; // as given
    aclDataType data_type;
    aclFormat format;
    uint64_t storage_rank;
    void *data;
    bool on_host;     // planning reads `data` and keeps a copy as a constant
    bool is_inferred; // an output whose shape, and dtype if it has none, planning writes here
};

struct aclScalar {
    _Alignas(TR_MAX_ELEMENT_SIZE) unsigned char value[TR_MAX_ELEMENT_SIZE];
    aclDataType data_type;
};

struct aclIntArray {
    const int64_t *value;
    uint64_t size;
};

struct aclTensorList {
    const aclTensor *const *value;
    uint64_t size;
};

// A descriptor of `view` over `data`, for the routes that have no aclTensor from their caller.
static inline aclTensor tr_describe(const tr_view *view, void *data)
{
    return (aclTensor){.view = *view,
                       .rank = (uint64_t)view->rank,
                       .data_type = tr_dtype_to_acl(view->dtype),
                       .format = ACL_FORMAT_ND,
                       .data = data};
}
