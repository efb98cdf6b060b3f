// Virtual memory. Only the driver has these calls; they are found through the runtime, so that the
// plug-in still loads, and can say what is missing, on a machine with no driver.
#include "backend/cuda/queue.h"

#include "acl/acl_base.h"

#include <cuda.h>
#include <stdlib.h>

#define DRIVER_CALLS(X)    \
    X(cuGetErrorName)      \
    X(cuMemAddressReserve) \
    X(cuMemAddressFree) X(cuMemCreate) X(cuMemRelease) X(cuMemMap) X(cuMemUnmap) X(cuMemSetAccess)

static struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name
#define MEMBER(name) __typeof__(name) *name;
    DRIVER_CALLS(MEMBER)
} driver;

struct tr_chunk {
    CUmemGenericAllocationHandle handle;
    CUmemLocation location;
    size_t bytes;
};

static tr_status find(const char *name, void *pointer)
{
    enum cudaDriverEntryPointQueryResult result;
    TR_CUDA_TRY("cuda", cudaGetDriverEntryPointByVersion, name, pointer, CUDA_VERSION / 1000 * 1000,
                cudaEnableDefault, &result);
    if (result != cudaDriverEntryPointSuccess)
        return tr_fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "cuda", "the driver lacks %s", name);
    return TR_OK;
}

tr_status tr_cuda_open_mapping(void)
{
#define FIND(name) TR_TRY(find(#name, &driver.name));
    DRIVER_CALLS(FIND)
    return TR_OK;
}

static tr_status check(CUresult result, const char *action, size_t bytes)
{
    if (result == CUDA_SUCCESS)
        return TR_OK;
    const char *name = NULL;
    driver.cuGetErrorName(result, &name);
    tr_status status = result == CUDA_ERROR_OUT_OF_MEMORY   ? TR_NO_MEMORY
                       : result == CUDA_ERROR_NOT_SUPPORTED ? ACL_ERROR_RT_FEATURE_NOT_SUPPORT
                                                            : ACL_ERROR_RT_INTERNAL_ERROR;
    return tr_fail(status, "cuda", "cannot %s %zu bytes: %s", action, bytes,
                   name ? name : "an unknown error");
}

tr_status tr_cuda_reserve(size_t bytes, size_t alignment, void **address)
{
    CUdeviceptr start = 0;
    TR_TRY(tr_cuda_select_any());
    TR_TRY(check(driver.cuMemAddressReserve(&start, bytes, alignment, 0, 0),
                 "reserve addresses for", bytes));
    *address = (void *)start;
    return TR_OK;
}

void tr_cuda_unreserve(void *address, size_t bytes)
{
    driver.cuMemAddressFree((CUdeviceptr)address, bytes);
}

static tr_status find_pages(tr_chunk *chunk)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = chunk->location};
    CUresult result = driver.cuMemCreate(&chunk->handle, chunk->bytes, &properties, 0);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        TR_TRY(tr_cuda_trim_scratch(chunk->location.id));
        result = driver.cuMemCreate(&chunk->handle, chunk->bytes, &properties, 0);
    }
    return check(result, "make a chunk of", chunk->bytes);
}

tr_status tr_cuda_create_chunk(int device, size_t bytes, tr_chunk **chunk)
{
    TR_TRY(tr_cuda_select(device));
    tr_chunk *made = malloc(sizeof *made);
    if (!made)
        return tr_fail(TR_NO_MEMORY, "cuda", "no memory to record a chunk");
    *made = (tr_chunk){.location = {CU_MEM_LOCATION_TYPE_DEVICE, device}, .bytes = bytes};
    tr_status status = find_pages(made);
    if (status == TR_OK)
        *chunk = made;
    else
        free(made);
    return status;
}

void tr_cuda_destroy_chunk(tr_chunk *chunk)
{
    driver.cuMemRelease(chunk->handle);
    free(chunk);
}

tr_status tr_cuda_map_chunk(tr_chunk *chunk, void *address)
{
    CUdeviceptr start = (CUdeviceptr)address;
    CUmemAccessDesc access = {chunk->location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    TR_TRY(tr_cuda_select(chunk->location.id));
    TR_TRY(check(driver.cuMemMap(start, chunk->bytes, 0, chunk->handle, 0), "map", chunk->bytes));
    tr_status status = check(driver.cuMemSetAccess(start, chunk->bytes, &access, 1),
                             "give access to", chunk->bytes);
    if (status != TR_OK)
        driver.cuMemUnmap(start, chunk->bytes);
    return status;
}

void tr_cuda_unmap_chunk(tr_chunk *chunk, void *address)
{
    tr_cuda_settle();
    driver.cuMemUnmap((CUdeviceptr)address, chunk->bytes);
}
