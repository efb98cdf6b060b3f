/* Single operators that are compiled when they are called. */
#ifndef ACL_ACL_OP_COMPILER_H
#define ACL_ACL_OP_COMPILER_H

#include "acl_op.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { ACL_COMPILE_SYS = 0, ACL_COMPILE_UNREGISTERED = 1 } aclopCompileType;

/* Nothing is compiled at run time, so every option is a hint that is dropped. */
typedef int aclCompileOpt;
aclError aclSetCompileopt(aclCompileOpt opt, const char *value);

/* As aclopExecuteV2, but leaves outputDesc as it is. Every engine gives the same result. Only the
 * built-in operators exist, so compileFlag must be ACL_COMPILE_SYS, and opPath is not read. */
aclError aclopCompileAndExecute(const char *opType, int numInputs,
                                const aclTensorDesc *const inputDesc[],
                                const aclDataBuffer *const inputs[], int numOutputs,
                                const aclTensorDesc *const outputDesc[],
                                aclDataBuffer *const outputs[], const aclopAttr *attr,
                                aclopEngineType engineType, aclopCompileType compileFlag,
                                const char *opPath, aclrtStream stream);

/* The same, and fills in what outputDesc leaves unknown. */
aclError aclopCompileAndExecuteV2(const char *opType, int numInputs, aclTensorDesc *inputDesc[],
                                  aclDataBuffer *inputs[], int numOutputs,
                                  aclTensorDesc *outputDesc[], aclDataBuffer *outputs[],
                                  aclopAttr *attr, aclopEngineType engineType,
                                  aclopCompileType compileFlag, const char *opPath,
                                  aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
