// Start-up, and what clients can do to an executor.
#include "api/nnopbase/calls.h"

#include "runtime/device.h"
#include "runtime/executor.h"

aclnnStatus aclnnInit(const char *configPath)
{
    (void)configPath;
    const tr_backend *backend;
    return tr_device_backend(&backend);
}

// Operators keep no state between calls.
aclnnStatus aclnnFinalize(void)
{
    return ACLNN_SUCCESS;
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor *executor)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_EXECUTOR, executor);
    executor->is_repeatable = true;
    return ACLNN_SUCCESS;
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor *executor)
{
    if (!executor)
        return ACLNN_SUCCESS;
    TR_REQUIRE_HANDLE(TR_HANDLE_EXECUTOR, executor);
    tr_destroy_executor(executor);
    return ACLNN_SUCCESS;
}

static tr_status set_address(aclOpExecutor *executor, tr_tensor_group group, size_t index,
                             const size_t *member, aclTensor *tensor, void *data, const char *who)
{
    TR_TRY(tr_check_handle(TR_HANDLE_EXECUTOR, executor, who, "executor"));
    if (tensor)
        TR_TRY(tr_check_handle(TR_HANDLE_TENSOR, tensor, who, "tensor"));
    TR_TRY(tr_rebind(executor, group, index, member, data, who));
    if (tensor)
        tensor->data = data;
    return TR_OK;
}

static tr_status set_member_address(aclOpExecutor *executor, tr_tensor_group group, size_t index,
                                    size_t member, aclTensorList *list, void *data, const char *who)
{
    if (list)
        TR_TRY(tr_check_handle(TR_HANDLE_TENSOR_LIST, list, who, "tensors"));
    aclTensor *tensor = list && member < list->size ? (aclTensor *)list->value[member] : NULL;
    return set_address(executor, group, index, &member, tensor, data, who);
}

aclnnStatus aclSetTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor, void *addr)
{
    return set_address(executor, TR_ALL_TENSORS, index, NULL, tensor, addr, __func__);
}

aclnnStatus aclSetDynamicTensorAddr(aclOpExecutor *executor, size_t irIndex, size_t relativeIndex,
                                    aclTensorList *tensors, void *addr)
{
    return set_member_address(executor, TR_ALL_TENSORS, irIndex, relativeIndex, tensors, addr,
                              __func__);
}

aclnnStatus aclSetInputTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor,
                                  void *addr)
{
    return set_address(executor, TR_INPUT_TENSORS, index, NULL, tensor, addr, __func__);
}

aclnnStatus aclSetDynamicInputTensorAddr(aclOpExecutor *executor, size_t irIndex,
                                         size_t relativeIndex, aclTensorList *tensors, void *addr)
{
    return set_member_address(executor, TR_INPUT_TENSORS, irIndex, relativeIndex, tensors, addr,
                              __func__);
}

aclnnStatus aclSetOutputTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor,
                                   void *addr)
{
    return set_address(executor, TR_OUTPUT_TENSORS, index, NULL, tensor, addr, __func__);
}

aclnnStatus aclSetDynamicOutputTensorAddr(aclOpExecutor *executor, size_t irIndex,
                                          size_t relativeIndex, aclTensorList *tensors, void *addr)
{
    return set_member_address(executor, TR_OUTPUT_TENSORS, irIndex, relativeIndex, tensors, addr,
                              __func__);
}

#define CAPITAL_SPELLING(name) \
    extern __typeof__(acl##name) Acl##name __attribute__((alias("acl" #name)))
CAPITAL_SPELLING(SetTensorAddr);
CAPITAL_SPELLING(SetDynamicTensorAddr);
CAPITAL_SPELLING(SetInputTensorAddr);
CAPITAL_SPELLING(SetDynamicInputTensorAddr);
CAPITAL_SPELLING(SetOutputTensorAddr);
CAPITAL_SPELLING(SetDynamicOutputTensorAddr);
