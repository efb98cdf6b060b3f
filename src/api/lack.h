// The answer of a function that must exist for a client to load, but whose feature toprope lacks.
#pragma once

#include "acl/acl_base.h"
#include "core/diag.h"

// Not ACL_ERROR_RT_FEATURE_NOT_SUPPORT, which torch-npu takes as a warning and then carries on.
#define TR_LACK(feature) \
    tr_fail(ACL_ERROR_FEATURE_UNSUPPORTED, __func__, "toprope does not support %s", feature)
