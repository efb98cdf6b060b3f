// Allocation and virtual memory.
#include "api/ascendcl/calls.h"

#include "runtime/mapping.h"
#include "runtime/regions.h"

aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    (void)policy; // a hint; large blocks get huge pages whenever the system has them
    NEED(devPtr);
    tr_context *context;
    TR_TRY(tr_working_context(__func__, &context));
    return tr_allocate(context->device, size, devPtr, __func__);
}

aclError aclrtMallocAlign32(void **devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    return aclrtMalloc(devPtr, size, policy);
}

aclError aclrtFree(void *devPtr)
{
    NEED(devPtr);
    return tr_free(devPtr, false, __func__);
}

aclError aclrtMallocHost(void **hostPtr, size_t size)
{
    NEED(hostPtr);
    return tr_allocate(TR_PINNED, size, hostPtr, __func__);
}

aclError aclrtFreeHost(void *hostPtr)
{
    NEED(hostPtr);
    return tr_free(hostPtr, true, __func__);
}

aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t *freeBytes, size_t *totalBytes)
{
    NEED_RANGE(attr, ACL_DDR_MEM, ACL_HBM_MEM_P2P_NORMAL);
    NEED(freeBytes);
    NEED(totalBytes);
    tr_context *context;
    TR_TRY(tr_working_context(__func__, &context));
    return context->stream->backend->memory_info(context->device, freeBytes, totalBytes);
}

static tr_status check_properties(const aclrtPhysicalMemProp *prop, const char *who)
{
    TR_TRY(check_range(prop->handleType, 0, ACL_MEM_HANDLE_TYPE_NONE, "prop->handleType", who));
    TR_TRY(check_range(prop->allocationType, 0, ACL_MEM_ALLOCATION_TYPE_PINNED,
                       "prop->allocationType", who));
    TR_TRY(check_range(prop->location.type, ACL_MEM_LOCATION_TYPE_DEVICE,
                       ACL_MEM_LOCATION_TYPE_DEVICE, "prop->location.type", who));
    return tr_check_device(prop->location.id, who);
}

aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp *prop,
                                          aclrtMemGranularityOptions option, size_t *granularity)
{
    NEED(prop);
    NEED(granularity);
    NEED_RANGE(option, ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM,
               ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    TR_TRY(check_properties(prop, __func__));
    *granularity = TR_CHUNK_BYTES;
    return ACL_SUCCESS;
}

aclError aclrtReserveMemAddress(void **virPtr, size_t size, size_t alignment, void *expectPtr,
                                uint64_t flags)
{
    NEED(virPtr);
    NEED_RANGE(flags, 0, 1); // 1 asks for huge pages
    if (expectPtr)
        return tr_fail(ACL_ERROR_INVALID_PARAM, __func__, "expectPtr must be null");
    return tr_reserve(size, alignment, virPtr, __func__);
}

aclError aclrtReleaseMemAddress(void *virPtr)
{
    NEED(virPtr);
    return tr_unreserve(virPtr, __func__);
}

aclError aclrtMallocPhysical(aclrtDrvMemHandle *handle, size_t size,
                             const aclrtPhysicalMemProp *prop, uint64_t flags)
{
    NEED(handle);
    NEED(prop);
    NEED_RANGE(flags, 0, 0);
    TR_TRY(check_properties(prop, __func__));
    tr_physical *made;
    TR_TRY(tr_create_physical((int)prop->location.id, size, &made, __func__));
    *handle = made;
    return ACL_SUCCESS;
}

aclError aclrtFreePhysical(aclrtDrvMemHandle handle)
{
    TR_REQUIRE_HANDLE(TR_HANDLE_PHYSICAL, handle);
    tr_destroy_physical(handle);
    return ACL_SUCCESS;
}

aclError aclrtMapMem(void *virPtr, size_t size, size_t offset, aclrtDrvMemHandle handle,
                     uint64_t flags)
{
    NEED(virPtr);
    TR_REQUIRE_HANDLE(TR_HANDLE_PHYSICAL, handle);
    NEED_RANGE(offset, 0, 0);
    NEED_RANGE(flags, 0, 0);
    return tr_map_physical(handle, virPtr, size, __func__);
}

aclError aclrtUnmapMem(void *virPtr)
{
    NEED(virPtr);
    return tr_unmap_physical(virPtr, __func__);
}
