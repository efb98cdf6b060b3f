/* AscendCL: all of the runtime and the single-operator calls. */
#ifndef ACL_ACL_H
#define ACL_ACL_H

#include "acl_base.h"
#include "acl_op.h"
#include "acl_op_compiler.h"
#include "acl_rt.h"
#include "acl_unsupported.h"

#ifdef __cplusplus
extern "C" {
#endif

/* configPath may be null. A second call gives ACL_ERROR_REPEAT_INITIALIZE and changes nothing. */
aclError aclInit(const char *configPath);
aclError aclFinalize(void);

/* This thread's first unread error, then its latest; "" if there is none. Reading clears it. The
 * text lasts until this thread's next error. */
const char *aclGetRecentErrMsg(void);

typedef enum aclCANNPackageName {
    ACL_PKG_NAME_CANN,
    ACL_PKG_NAME_RUNTIME,
    ACL_PKG_NAME_COMPILER,
    ACL_PKG_NAME_HCCL,
    ACL_PKG_NAME_TOOLKIT,
    ACL_PKG_NAME_OPP,
    ACL_PKG_NAME_OPP_KERNEL,
    ACL_PKG_NAME_DRIVER
} aclCANNPackageName;

#define ACL_PKG_VERSION_MAX_SIZE 128
typedef struct aclCANNPackageVersion {
    char version[ACL_PKG_VERSION_MAX_SIZE];
} aclCANNPackageVersion;

/* The toolkit release that this SDK stands in for, such as "9.2.0". It is the same for every
 * package. versionStr has room for ACL_PKG_VERSION_MAX_SIZE bytes. */
aclError aclsysGetCANNVersion(aclCANNPackageName name, aclCANNPackageVersion *version);
aclError aclsysGetVersionStr(char *pkgName, char *versionStr);

#ifdef __cplusplus
}
#endif

#endif
