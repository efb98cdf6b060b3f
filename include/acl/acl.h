/* AscendCL: all of the runtime and the single-operator calls. */
#ifndef ACL_ACL_H
#define ACL_ACL_H

#include "acl_base.h"
#include "acl_op.h"
#include "acl_op_compiler.h"
#include "acl_rt.h"

#ifdef __cplusplus
extern "C" {
#endif

/* configPath may be null. A second call gives ACL_ERROR_REPEAT_INITIALIZE and changes nothing. */
aclError aclInit(const char *configPath);
aclError aclFinalize(void);

/* This thread's first unread error, then its latest; "" if there is none. Reading clears it. The
 * text lasts until this thread's next error. */
const char *aclGetRecentErrMsg(void);

#ifdef __cplusplus
}
#endif

#endif
