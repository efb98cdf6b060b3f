/* Functions that clients link, but whose features toprope lacks. Each does nothing and gives
 * ACL_ERROR_FEATURE_UNSUPPORTED, with a message that names the feature. */
#ifndef ACL_ACL_UNSUPPORTED_H
#define ACL_ACL_UNSUPPORTED_H

#include "acl_rt.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Dumps of operators' data */
aclError aclmdlInitDump(void);
aclError aclmdlSetDump(const char *configPath);
aclError aclmdlFinalizeDump(void);

/* Kernels compiled for Ascend processors */
aclError aclrtBinaryLoadFromData(const void *data, size_t length, const void *options,
                                 void **binary);
aclError aclrtBinaryGetFunction(void *binary, const char *name, void **function);
aclError aclrtGetFunctionAddr(void *function, void **cubeAddress, void **vectorAddress);

/* Memory shared between processes */
aclError aclrtMemExportToShareableHandle(aclrtDrvMemHandle handle, aclrtMemHandleType handleType,
                                         uint64_t flags, uint64_t *shareableHandle);
aclError aclrtMemImportFromShareableHandle(uint64_t shareableHandle, int32_t deviceId,
                                           aclrtDrvMemHandle *handle);
aclError aclrtMemSetPidToShareableHandle(uint64_t shareableHandle, int32_t *pid, size_t pidNum);

/* Callbacks from streams */
aclError aclrtProcessReport(int32_t timeout);

#ifdef __cplusplus
}
#endif

#endif
