// What the files of libnnopbase share.
#pragma once

#include "aclnn/aclnn_base.h"
#include "core/descriptor.h"
#include "core/diag.h"
#include "core/recycler.h"

#define NEED(pointer) TR_REQUIRE(TR_NULL_ARGUMENT, pointer)

// For descriptors that own nothing.
static inline tr_status destroy_plain(tr_handle_kind kind, const void *handle, const char *who)
{
    if (!handle)
        return TR_OK;
    TR_TRY(tr_check_handle(kind, handle, who, "the argument"));
    tr_free_handle(kind, handle);
    return TR_OK;
}
