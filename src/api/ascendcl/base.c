// Start-up, messages and element helpers.
#include "api/ascendcl/calls.h"

#include "core/element.h"
#include "core/log.h"

#include <string.h>

enum { NEVER_INITIALISED, INITIALISED, FINALISED };
static atomic_int state;

// Clients repeat this call and ignore the answer, so a repeat leaves no message and no log line.
aclError aclInit(const char *configPath)
{
    (void)configPath;
    const tr_backend *backend;
    TR_TRY(tr_device_backend(&backend));
    return atomic_exchange(&state, INITIALISED) == INITIALISED ? ACL_ERROR_REPEAT_INITIALIZE
                                                               : ACL_SUCCESS;
}

aclError aclFinalize(void)
{
    if (atomic_exchange(&state, FINALISED) == FINALISED)
        return tr_fail(ACL_ERROR_REPEAT_FINALIZE, __func__, "was already called");
    return ACL_SUCCESS;
}

const char *aclGetRecentErrMsg(void)
{
    return tr_take_error();
}

const char *aclrtGetSocName(void)
{
    return tr_soc_name();
}

aclError aclsysGetCANNVersion(aclCANNPackageName name, aclCANNPackageVersion *version)
{
    NEED_RANGE(name, ACL_PKG_NAME_CANN, ACL_PKG_NAME_DRIVER);
    NEED(version);
    *version = (aclCANNPackageVersion){TOOLKIT_VERSION};
    return ACL_SUCCESS;
}

aclError aclsysGetVersionStr(char *pkgName, char *versionStr)
{
    NEED(pkgName);
    NEED(versionStr);
    memcpy(versionStr, TOOLKIT_VERSION, sizeof TOOLKIT_VERSION);
    return ACL_SUCCESS;
}

TR_PRINTF(5, 6)
void aclAppLog(aclLogLevel logLevel, const char *func, const char *file, uint32_t line,
               const char *fmt, ...)
{
    if (!fmt)
        return;
    va_list arguments;
    va_start(arguments, fmt);
    tr_log_line((tr_source){file ? file : "", (int)line, func ? func : ""}, (tr_log_level)logLevel,
                "APP", fmt, arguments);
    va_end(arguments);
}

float aclFloat16ToFloat(aclFloat16 value)
{
    return (float)tr_read(TR_F16, &value).re;
}

aclFloat16 aclFloatToFloat16(float value)
{
    aclFloat16 half;
    tr_write(TR_F16, &half, tr_real(value));
    return half;
}

size_t aclDataTypeSize(aclDataType dataType)
{
    if (dataType == ACL_COMPLEX32)
        return 2 * sizeof(aclFloat16);
    if (dataType >= ACL_HIFLOAT8 && dataType <= ACL_FLOAT8_E8M0)
        return 1;
    tr_dtype dtype = tr_dtype_from_acl(dataType);
    return dtype == TR_NO_DTYPE || dtype == TR_I4 ? 0 : (size_t)tr_dtype_size(dtype);
}
