// Functions that exist only so that clients load.
#include "acl/acl_unsupported.h"

#include "api/lack.h"

// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter)
#pragma GCC diagnostic ignored "-Wunused-parameter"

aclError aclmdlInitDump(void)
{
    return TR_LACK("dumps of operators' data");
}

aclError aclmdlSetDump(const char *configPath)
{
    return TR_LACK("dumps of operators' data");
}

aclError aclmdlFinalizeDump(void)
{
    return TR_LACK("dumps of operators' data");
}

aclError aclrtBinaryLoadFromData(const void *data, size_t length, const void *options,
                                 void **binary)
{
    return TR_LACK("kernels compiled for Ascend processors");
}

aclError aclrtBinaryGetFunction(void *binary, const char *name, void **function)
{
    return TR_LACK("kernels compiled for Ascend processors");
}

aclError aclrtGetFunctionAddr(void *function, void **cubeAddress, void **vectorAddress)
{
    return TR_LACK("kernels compiled for Ascend processors");
}

aclError aclrtMemExportToShareableHandle(aclrtDrvMemHandle handle, aclrtMemHandleType handleType,
                                         uint64_t flags, uint64_t *shareableHandle)
{
    return TR_LACK("memory shared between processes");
}

aclError aclrtMemImportFromShareableHandle(uint64_t shareableHandle, int32_t deviceId,
                                           aclrtDrvMemHandle *handle)
{
    return TR_LACK("memory shared between processes");
}

aclError aclrtMemSetPidToShareableHandle(uint64_t shareableHandle, int32_t *pid, size_t pidNum)
{
    return TR_LACK("memory shared between processes");
}

aclError aclrtProcessReport(int32_t timeout)
{
    return TR_LACK("callbacks from streams");
}
// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)
