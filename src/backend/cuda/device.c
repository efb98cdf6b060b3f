// The back end's table, its errors and its memory.
#include "backend/cuda/device.h"

#include "acl/acl_base.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/pool.h"
#include "backend/cuda/queue.h"
#include "core/settings.h"

#include <stdatomic.h>

enum { OLDEST_MAJOR = 8 };

static atomic_uint used_cards; // a bit set
static pthread_mutex_t capture_mutex = PTHREAD_MUTEX_INITIALIZER;

static tr_status status_of(cudaError_t error)
{
    switch (error) {
    case cudaErrorMemoryAllocation:
        return TR_NO_MEMORY;
    case cudaErrorInvalidValue:
        return ACL_ERROR_RT_PARAM_INVALID;
    case cudaErrorInvalidDevice:
        return ACL_ERROR_RT_INVALID_DEVICEID;
    case cudaErrorInvalidResourceHandle:
        return ACL_ERROR_RT_INVALID_HANDLE;
    case cudaErrorNoDevice:
    case cudaErrorStubLibrary:
    case cudaErrorInsufficientDriver:
    case cudaErrorSystemDriverMismatch:
    case cudaErrorDevicesUnavailable:
    case cudaErrorInitializationError: // as in a child of fork()
        return ACL_ERROR_RT_NO_DEVICE;
    case cudaErrorNotSupported:
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
        return ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
    case cudaErrorIllegalAddress:
    case cudaErrorMisalignedAddress:
    case cudaErrorIllegalInstruction:
    case cudaErrorLaunchFailure:
    case cudaErrorLaunchTimeout:
        return ACL_ERROR_RT_AICORE_EXCEPTION;
    default:
        return ACL_ERROR_RT_INTERNAL_ERROR;
    }
}

tr_status tr_cuda_fail(cudaError_t error, const char *who, const char *action)
{
    return tr_fail(status_of(error), who, "%s failed with %s: %s", action, cudaGetErrorName(error),
                   cudaGetErrorString(error));
}

static tr_status check_card(int device)
{
    int major;
    TR_CUDA_TRY("cuda", cudaDeviceGetAttribute, &major, cudaDevAttrComputeCapabilityMajor, device);
    if (major < OLDEST_MAJOR)
        return tr_fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "cuda",
                       "card %d has compute capability %d.x, but %d.0 or later is needed; "
                       "CUDA_VISIBLE_DEVICES can hide it",
                       device, major, OLDEST_MAJOR);
    return TR_OK;
}

static tr_status open_cards(int *devices)
{
    int most = TR_MAX_DEVICES;
    TR_TRY(tr_count_setting("TOPROPE_DEVICES", TR_MAX_DEVICES, &most));
    TR_TRY(tr_cuda_check(cudaGetDeviceCount(devices), "TOPROPE_DEVICE",
                         "is \"cuda\", but the search for an NVIDIA driver and card"));
    *devices = (int)tr_min64(*devices, most);
    for (int device = 0; device < *devices; device++)
        TR_TRY(check_card(device));
    TR_TRY(tr_cuda_open_mapping());
    // For round trips.
    TR_TRY(tr_pool_check_setting());
    return tr_cpu_init();
}

tr_status tr_cuda_select(int device)
{
    TR_CUDA_TRY("cuda", cudaSetDevice, device);
    if (!(used_cards >> device & 1))
        used_cards |= 1U << device;
    return TR_OK;
}

tr_status tr_cuda_select_any(void)
{
    return tr_cuda_select(used_cards ? __builtin_ctz(used_cards) : 0);
}

bool tr_cuda_uses_several(void)
{
    return __builtin_popcount(used_cards) > 1;
}

void tr_cuda_lock_capture(void)
{
    pthread_mutex_lock(&capture_mutex);
}

void tr_cuda_unlock_capture(void)
{
    pthread_mutex_unlock(&capture_mutex);
}

// An error of a card lasts, so the next call that has a status reports it.
static void settle_under_lock(void)
{
    for (int device = 0; device < TR_MAX_DEVICES; device++)
        if (used_cards >> device & 1 && cudaSetDevice(device) == cudaSuccess)
            cudaDeviceSynchronize();
}

void tr_cuda_settle(void)
{
    tr_cuda_lock_capture();
    settle_under_lock();
    tr_cuda_unlock_capture();
}

static tr_status memory_info(int device, size_t *available, size_t *total)
{
    TR_TRY(tr_cuda_select(device));
    return TR_CUDA_STATUS("cuda", cudaMemGetInfo, available, total);
}

static tr_status allocate_pinned(size_t bytes, void **block)
{
    TR_TRY(tr_cuda_select_any());
    return TR_CUDA_STATUS("cuda", cudaHostAlloc, block, bytes,
                          cudaHostAllocPortable | cudaHostAllocMapped);
}

static tr_status allocate(int device, size_t bytes, void **block)
{
    if (device == TR_PINNED)
        return allocate_pinned(bytes, block);
    TR_TRY(tr_cuda_select(device));
    cudaError_t error = cudaMalloc(block, bytes);
    if (error == cudaErrorMemoryAllocation) {
        TR_TRY(tr_cuda_trim_scratch(device));
        error = cudaMalloc(block, bytes);
    }
    if (error != cudaErrorMemoryAllocation)
        return tr_cuda_check(error, "cuda", "cudaMalloc");
    return tr_fail(TR_NO_MEMORY, "cuda", "no memory for a block of %zu bytes on device %d", bytes,
                   device);
}

static void release(int device, void *block)
{
    tr_cuda_lock_capture();
    settle_under_lock();
    (device == TR_PINNED ? cudaFreeHost : cudaFree)(block);
    tr_cuda_unlock_capture();
}

// The one name that the plug-in exports.
const tr_backend tr_cuda_backend = {
    .name = "cuda",
    .open = open_cards,
    .memory_info = memory_info,
    .allocate = allocate,
    .release = release,
    .reserve = tr_cuda_reserve,
    .unreserve = tr_cuda_unreserve,
    .create_chunk = tr_cuda_create_chunk,
    .destroy_chunk = tr_cuda_destroy_chunk,
    .map = tr_cuda_map_chunk,
    .unmap = tr_cuda_unmap_chunk,
    .create_queue = tr_cuda_create_queue,
    .destroy_queue = tr_cuda_destroy_queue,
    .wait_queue = tr_cuda_wait_queue,
    .take_fault = tr_cuda_take_fault,
    .transfer = tr_cuda_transfer,
    .run = tr_cuda_run,
    .borrow = tr_cuda_borrow,
    .give_back = tr_cuda_give_back,
    .replay = tr_cuda_replay,
    .forget = tr_cuda_forget,
    .create_marker = tr_cuda_create_marker,
    .destroy_marker = tr_cuda_destroy_marker,
    .mark = tr_cuda_mark,
    .follow = tr_cuda_follow,
    .wait_marker = tr_cuda_wait_marker,
    .elapsed = tr_cuda_elapsed,
};
