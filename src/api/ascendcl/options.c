// Options of the process and of streams.
#include "api/ascendcl/calls.h"

#include "api/lack.h"

static _Atomic int64_t option[ACL_OPT_STRONG_CONSISTENCY + 1];

aclError aclrtSetSysParamOpt(aclSysParamOpt opt, int64_t value)
{
    NEED_RANGE(opt, ACL_OPT_DETERMINISTIC, ACL_OPT_STRONG_CONSISTENCY);
    NEED_RANGE(value, 0, INT64_MAX);
    option[opt] = value;
    return ACL_SUCCESS;
}

aclError aclrtCtxSetSysParamOpt(aclSysParamOpt opt, int64_t value)
{
    return aclrtSetSysParamOpt(opt, value);
}

aclError aclrtGetSysParamOpt(aclSysParamOpt opt, int64_t *value)
{
    NEED_RANGE(opt, ACL_OPT_DETERMINISTIC, ACL_OPT_STRONG_CONSISTENCY);
    NEED(value);
    *value = option[opt];
    return ACL_SUCCESS;
}

aclError aclrtSetDeviceSatMode(aclrtFloatOverflowMode mode)
{
    NEED_RANGE(mode, ACL_RT_OVERFLOW_MODE_SATURATION, ACL_RT_OVERFLOW_MODE_INFNAN);
    return mode == ACL_RT_OVERFLOW_MODE_INFNAN ? ACL_SUCCESS : TR_LACK("saturating floats");
}

aclError aclrtSetStreamAttribute(aclrtStream stream, aclrtStreamAttr attribute, void *value)
{
    (void)attribute;
    NEED(value);
    tr_stream *target;
    return tr_find_stream(stream, __func__, &target);
}

aclError aclrtSetOpExecuteTimeOut(uint32_t timeout)
{
    (void)timeout;
    return ACL_SUCCESS;
}
