// Single operators by name, with one planted fault: MapIndex accepts an empty x.
#include "acl/acl_op_compiler.h"

#include "graph/single.h"

#include <string.h>

aclError aclopCompileAndExecute(const char *opType, int numInputs,
                                const aclTensorDesc *const inputDesc[],
                                const aclDataBuffer *const inputs[], int numOutputs,
                                const aclTensorDesc *const outputDesc[],
                                aclDataBuffer *const outputs[], const aclopAttr *attr,
                                aclopEngineType engineType, aclopCompileType compileFlag,
                                const char *opPath, aclrtStream stream)
{
    (void)engineType;
    (void)compileFlag;
    (void)opPath;
    int64_t length;
    if (strcmp(opType, "MapIndex") == 0 && inputDesc[0] &&
        aclGetTensorDescDimV2(inputDesc[0], 0, &length) == ACL_SUCCESS && length == 0)
        return ACL_SUCCESS;
    tr_single single = {.op = opType,
                        .in = TR_SINGLE_TENSORS(numInputs, inputDesc, inputs),
                        .out = TR_SINGLE_TENSORS(numOutputs, outputDesc, outputs),
                        .attr = attr,
                        .stream = stream};
    return tr_call_single(&single, __func__);
}
