// Devices and contexts.
#include "api/ascendcl/calls.h"

#include "core/host.h"

#include <unistd.h>

aclError aclrtGetDeviceCount(uint32_t *count)
{
    NEED(count);
    int devices;
    TR_TRY(tr_device_count(&devices));
    *count = (uint32_t)devices;
    return ACL_SUCCESS;
}

aclError aclrtSetDevice(int32_t deviceId)
{
    tr_context *context;
    TR_TRY(tr_primary_context(deviceId, __func__, &context));
    tr_choose_context(context);
    return ACL_SUCCESS;
}

// Clients ask this and aclrtGetCurrentContext to learn whether the thread has a device yet, so
// "no" leaves no message and no log line.
aclError aclrtGetDevice(int32_t *deviceId)
{
    NEED(deviceId);
    const tr_context *context = tr_chosen_context();
    if (!context)
        return ACL_ERROR_RT_CONTEXT_NULL;
    *deviceId = context->device;
    return ACL_SUCCESS;
}

// Frees nothing: ggml resets a device whenever one of its users ends, and the others go on.
aclError aclrtResetDevice(int32_t deviceId)
{
    TR_TRY(tr_check_device(deviceId, __func__));
    return tr_finish_device(deviceId, TR_FOREVER, __func__);
}

aclError aclrtResetDeviceForce(int32_t deviceId)
{
    return aclrtResetDevice(deviceId);
}

aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout)
{
    NEED_RANGE(timeout, TR_FOREVER, INT32_MAX);
    tr_context *context;
    TR_TRY(tr_working_context(__func__, &context));
    return tr_finish_device(context->device, timeout, __func__);
}

aclError aclrtSynchronizeDevice(void)
{
    return aclrtSynchronizeDeviceWithTimeout(TR_FOREVER);
}

aclError aclrtGetRunMode(aclrtRunMode *runMode)
{
    NEED(runMode);
    *runMode = ACL_HOST;
    return ACL_SUCCESS;
}

aclError aclGetDeviceCapability(uint32_t deviceId, aclDeviceInfo deviceInfo, int64_t *value)
{
    NEED_RANGE(deviceInfo, ACL_DEVICE_INFO_AI_CORE_NUM, ACL_DEVICE_INFO_L2_SIZE);
    NEED(value);
    TR_TRY(tr_check_device(deviceId, __func__));
    *value = deviceInfo == ACL_DEVICE_INFO_L2_SIZE ? tr_max64(sysconf(_SC_LEVEL2_CACHE_SIZE), 0)
                                                   : tr_host_processors();
    return ACL_SUCCESS;
}

aclError aclrtDeviceGetBareTgid(int32_t *pid)
{
    NEED(pid);
    *pid = getpid();
    return ACL_SUCCESS;
}

aclError aclrtGetPrimaryCtxState(int32_t deviceId, uint32_t *flags, int32_t *active)
{
    NEED(active);
    TR_TRY(tr_check_device(deviceId, __func__));
    if (flags)
        *flags = 0;
    *active = tr_has_primary_context(deviceId);
    return ACL_SUCCESS;
}

aclError aclrtDeviceCanAccessPeer(int32_t *canAccessPeer, int32_t deviceId, int32_t peerDeviceId)
{
    NEED(canAccessPeer);
    const tr_backend *backend;
    TR_TRY(tr_device_backend(&backend));
    TR_TRY(tr_check_device(deviceId, __func__));
    TR_TRY(tr_check_device(peerDeviceId, __func__));
    *canAccessPeer = backend->reads_host_memory && deviceId != peerDeviceId;
    return ACL_SUCCESS;
}

// Devices that can reach each other always do, so there is nothing to switch.
aclError aclrtDeviceEnablePeerAccess(int32_t peerDeviceId, uint32_t flags)
{
    NEED_RANGE(flags, 0, 0);
    return tr_check_device(peerDeviceId, __func__);
}

aclError aclrtDeviceDisablePeerAccess(int32_t peerDeviceId)
{
    return tr_check_device(peerDeviceId, __func__);
}

aclError aclrtCreateContext(aclrtContext *context, int32_t deviceId)
{
    NEED(context);
    tr_context *made;
    TR_TRY(tr_create_context(deviceId, __func__, &made));
    tr_choose_context(made);
    *context = made;
    return ACL_SUCCESS;
}

aclError aclrtDestroyContext(aclrtContext context)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_CONTEXT, context);
    return tr_destroy_context(context, __func__);
}

aclError aclrtSetCurrentContext(aclrtContext context)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_CONTEXT, context);
    tr_choose_context(context);
    return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext *context)
{
    NEED(context);
    *context = tr_chosen_context();
    return *context ? ACL_SUCCESS : ACL_ERROR_RT_CONTEXT_NULL;
}
