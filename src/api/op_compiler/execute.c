// Every kernel is compiled ahead of time, so compiling an operator is planning it.
#include "acl/acl_op_compiler.h"

#include "graph/single.h"

static tr_status execute(const tr_single *single, aclopEngineType engine, aclopCompileType flag,
                         const char *who)
{
    if ((unsigned)engine > ACL_ENGINE_VECTOR)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "engineType is %d; allowed: 0 to 2", engine);
    if (flag != ACL_COMPILE_SYS)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who,
                       "compileFlag is %d; only built-in operators (ACL_COMPILE_SYS) can run",
                       flag);
    return tr_call_single(single, who);
}

aclError aclSetCompileopt(aclCompileOpt opt, const char *value)
{
    (void)opt;
    TR_REQUIRE(ACL_ERROR_INVALID_PARAM, value);
    return ACL_SUCCESS;
}

aclError aclopCompileAndExecute(const char *opType, int numInputs,
                                const aclTensorDesc *const inputDesc[],
                                const aclDataBuffer *const inputs[], int numOutputs,
                                const aclTensorDesc *const outputDesc[],
                                aclDataBuffer *const outputs[], const aclopAttr *attr,
                                aclopEngineType engineType, aclopCompileType compileFlag,
                                const char *opPath, aclrtStream stream)
{
    (void)opPath;
    tr_single single = {TR_SINGLE_RUN,
                        opType,
                        TR_SINGLE_TENSORS(numInputs, inputDesc, inputs),
                        TR_SINGLE_TENSORS(numOutputs, outputDesc, outputs),
                        attr,
                        stream};
    return execute(&single, engineType, compileFlag, __func__);
}

aclError aclopCompileAndExecuteV2(const char *opType, int numInputs, aclTensorDesc *inputDesc[],
                                  aclDataBuffer *inputs[], int numOutputs,
                                  aclTensorDesc *outputDesc[], aclDataBuffer *outputs[],
                                  aclopAttr *attr, aclopEngineType engineType,
                                  aclopCompileType compileFlag, const char *opPath,
                                  aclrtStream stream)
{
    (void)opPath;
    tr_single single = {TR_SINGLE_RUN_AND_DESCRIBE,
                        opType,
                        TR_SINGLE_TENSORS(numInputs, inputDesc, inputs),
                        TR_SINGLE_TENSORS(numOutputs, outputDesc, outputs),
                        attr,
                        stream};
    return execute(&single, engineType, compileFlag, __func__);
}
