// Single operators, and the buffers that they take.
#include "api/ascendcl/calls.h"

#include "graph/single.h"

aclError aclopSetModelDir(const char *modelDir)
{
    NEED(modelDir);
    return ACL_SUCCESS;
}

aclError aclopExecuteV2(const char *opType, int numInputs, aclTensorDesc *inputDesc[],
                        aclDataBuffer *inputs[], int numOutputs, aclTensorDesc *outputDesc[],
                        aclDataBuffer *outputs[], aclopAttr *attr, aclrtStream stream)
{
    return tr_call_single(&(tr_single){TR_SINGLE_RUN_AND_DESCRIBE, opType,
                                       TR_SINGLE_TENSORS(numInputs, inputDesc, inputs),
                                       TR_SINGLE_TENSORS(numOutputs, outputDesc, outputs), attr,
                                       stream},
                          __func__);
}

aclError aclopInferShape(const char *opType, int numInputs, aclTensorDesc *inputDesc[],
                         aclDataBuffer *inputs[], int numOutputs, aclTensorDesc *outputDesc[],
                         aclopAttr *attr)
{
    return tr_call_single(&(tr_single){TR_SINGLE_INFER, opType,
                                       TR_SINGLE_TENSORS(numInputs, inputDesc, inputs),
                                       TR_SINGLE_TENSORS(numOutputs, outputDesc, NULL), attr, NULL},
                          __func__);
}

aclDataBuffer *aclCreateDataBuffer(void *data, size_t size)
{
    aclDataBuffer *buffer = tr_new_handle(TR_HANDLE_DATA_BUFFER, sizeof *buffer, __func__);
    if (buffer)
        *buffer = (aclDataBuffer){data, size};
    return buffer;
}

aclError aclDestroyDataBuffer(const aclDataBuffer *dataBuffer)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_DATA_BUFFER, dataBuffer);
    tr_free_handle(TR_HANDLE_DATA_BUFFER, dataBuffer);
    return ACL_SUCCESS;
}

aclError aclUpdateDataBuffer(aclDataBuffer *dataBuffer, void *data, size_t size)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_DATA_BUFFER, dataBuffer);
    *dataBuffer = (aclDataBuffer){data, size};
    return ACL_SUCCESS;
}

static aclDataBuffer contents_of(const aclDataBuffer *buffer, const char *who)
{
    bool is_live = tr_check_handle(TR_HANDLE_DATA_BUFFER, buffer, who, "dataBuffer") == TR_OK;
    return is_live ? *buffer : (aclDataBuffer){NULL, 0};
}

void *aclGetDataBufferAddr(const aclDataBuffer *dataBuffer)
{
    return contents_of(dataBuffer, __func__).data;
}

size_t aclGetDataBufferSizeV2(const aclDataBuffer *dataBuffer)
{
    return contents_of(dataBuffer, __func__).size;
}

uint32_t aclGetDataBufferSize(const aclDataBuffer *dataBuffer)
{
    size_t size = contents_of(dataBuffer, __func__).size;
    if (size <= UINT32_MAX)
        return (uint32_t)size;
    tr_fail(ACL_ERROR_INVALID_PARAM, __func__, "the size %zu needs aclGetDataBufferSizeV2", size);
    return 0;
}
