// Memory and copies.
#include "cuda/stand_in/stand_in.h"

#include <cuda.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <utility>

using stand_in::die;
using stand_in::lock;

namespace
{

constexpr int PINNED = -1;
constexpr size_t CARD_BYTES = size_t(64) << 30;
constexpr size_t ALIGNMENT = 256;
constexpr size_t GRANULE = 2 << 20;
constexpr size_t MOST_SPOILED_BYTES = 16 << 20;
// No processor can map an address from here on.
constexpr uintptr_t FIRST_ADDRESS = uintptr_t(0xa0) << 48;

using storage = std::shared_ptr<char>;

struct block {
    uintptr_t address;
    size_t bytes;
    int card;
    storage content;
    bool is_usable; // work may touch it now
};

auto &blocks()
{
    static auto *all = new std::map<uintptr_t, block>;
    return *all;
}

// Those that kernels have used lately, which are all usable by the running card.
struct {
    uintptr_t address;
    size_t bytes;
    char *content;
} recent[8];
int recent_card;

void set_usable(uintptr_t address, bool is_usable)
{
    blocks().at(address).is_usable = is_usable;
    memset(recent, 0, sizeof recent);
}

block *block_at(const volatile void *pointer)
{
    auto address = reinterpret_cast<uintptr_t>(pointer);
    auto after = blocks().upper_bound(address);
    if (after == blocks().begin())
        return nullptr;
    block &found = std::prev(after)->second;
    return address - found.address < found.bytes ? &found : nullptr;
}

bool is_ordinary(const void *pointer)
{
    return reinterpret_cast<uintptr_t>(pointer) < FIRST_ADDRESS && !block_at(pointer);
}

// Addresses are never used again, and have a gap after them.
uintptr_t new_addresses(size_t bytes, size_t alignment)
{
    static uintptr_t next = FIRST_ADDRESS;
    uintptr_t address = (next + alignment - 1) / alignment * alignment;
    next = address + bytes + GRANULE;
    return address;
}

void spoil(const storage &content, size_t bytes)
{
    memset(content.get(), 0xfb, std::min(bytes, MOST_SPOILED_BYTES));
}

storage new_storage(size_t bytes)
{
    void *content = nullptr;
    if (bytes > CARD_BYTES || posix_memalign(&content, ALIGNMENT, bytes) != 0)
        return nullptr;
    storage made(static_cast<char *>(content), free);
    spoil(made, bytes);
    return made;
}

cudaError_t allocate(void **pointer, size_t bytes, int card, bool is_usable)
{
    auto held = lock();
    storage content = new_storage(bytes);
    if (!content)
        return cudaErrorMemoryAllocation;
    uintptr_t address = card == PINNED ? reinterpret_cast<uintptr_t>(content.get())
                                       : new_addresses(bytes, ALIGNMENT);
    blocks()[address] = {address, bytes, card, content, is_usable};
    *pointer = reinterpret_cast<void *>(address);
    return cudaSuccess;
}

// At once, so that queued work which still needs the block is caught.
cudaError_t release(const void *pointer)
{
    auto held = lock();
    if (pointer && !blocks().erase(reinterpret_cast<uintptr_t>(pointer)))
        die("%p is not a live block", pointer);
    memset(recent, 0, sizeof recent);
    return cudaSuccess;
}

// The longest stretch from `pointer` that is in one block, or in ordinary memory.
char *stretch_at(const char *pointer, size_t *bytes)
{
    if (is_ordinary(pointer))
        return const_cast<char *>(pointer);
    const block *found = block_at(pointer);
    if (!found || !found->is_usable)
        die("a copy reaches %p, which is not live memory", static_cast<const void *>(pointer));
    size_t offset = reinterpret_cast<uintptr_t>(pointer) - found->address;
    *bytes = std::min(*bytes, found->bytes - offset);
    return found->content.get() + offset;
}

void copy(char *to, const char *from, int value, size_t bytes)
{
    if (from && size_t(std::abs(to - from)) < bytes)
        die("a copy between ranges that overlap");
    for (size_t done = 0, part; done < bytes; done += part) {
        part = bytes - done;
        char *target = stretch_at(to + done, &part);
        const char *source = from ? stretch_at(from + done, &part) : nullptr;
        source ? memcpy(target, source, part) : memset(target, value, part);
    }
}

struct chunk {
    size_t bytes;
    int card;
    storage content;
};

} // namespace

int stand_in::running_card;

void *stand_in::reach(const volatile void *address, size_t bytes, size_t alignment)
{
    const auto number = reinterpret_cast<uintptr_t>(address);
    if (number & (alignment - 1))
        die("an access of %zu bytes at %#zx is misaligned", bytes, number);
    if (recent_card == running_card)
        for (const auto &each : recent)
            if (number - each.address < each.bytes && number + bytes <= each.address + each.bytes)
                return each.content + (number - each.address);
    const block *found = block_at(address);
    if (!found || !found->is_usable || number + bytes > found->address + found->bytes)
        die("an access of %zu bytes at %#zx is outside live device memory", bytes, number);
    if (found->card != PINNED && found->card != running_card)
        die("card %d touches memory of card %d", running_card, found->card);
    if (std::exchange(recent_card, running_card) != running_card)
        memset(recent, 0, sizeof recent);
    std::copy_backward(recent, std::end(recent) - 1, std::end(recent));
    recent[0] = {found->address, found->bytes, found->content.get()};
    return found->content.get() + (number - found->address);
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    return allocate(devPtr, size, stand_in::current_card(), true);
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned /*flags*/)
{
    return allocate(pHost, size, PINNED, true);
}

cudaError_t cudaFree(void *devPtr)
{
    return release(devPtr);
}

cudaError_t cudaFreeHost(void *ptr)
{
    return release(ptr);
}

// The block is usable from this point in the stream to that of its release.
cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream)
{
    cudaError_t error = allocate(devPtr, size, stand_in::current_card(), false);
    if (error != cudaSuccess)
        return error;
    return stand_in::enqueue(
        hStream, [address = reinterpret_cast<uintptr_t>(*devPtr)] { set_usable(address, true); });
}

cudaError_t cudaMallocFromPoolAsync(void **ptr, size_t size, cudaMemPool_t /*memPool*/,
                                    cudaStream_t stream)
{
    return cudaMallocAsync(ptr, size, stream);
}

// A graph keeps the block for as long as it keeps this work.
cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream)
{
    std::shared_ptr<void> owner(devPtr, release);
    return stand_in::enqueue(hStream, [owner] {
        const block &own = *block_at(owner.get());
        spoil(own.content, own.bytes);
        set_usable(own.address, false);
    });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *memPool, const cudaMemPoolProps * /*poolProps*/)
{
    static char pool;
    *memPool = reinterpret_cast<cudaMemPool_t>(&pool);
    return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*memPool*/, cudaMemPoolAttr /*attr*/,
                                    void * /*value*/)
{
    return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t /*memPool*/, size_t /*minBytesToKeep*/)
{
    return cudaSuccess;
}

cudaError_t cudaDeviceGraphMemTrim(int /*device*/)
{
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    auto held = lock();
    *free = *total = CARD_BYTES;
    for (const auto &[address, each] : blocks())
        *free -= each.card == stand_in::current_card() ? std::min(each.bytes, *free) : 0;
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *ptr)
{
    auto held = lock();
    const block *found = block_at(ptr);
    *attributes = {};
    attributes->type = !found                  ? cudaMemoryTypeUnregistered
                       : found->card == PINNED ? cudaMemoryTypeHost
                                               : cudaMemoryTypeDevice;
    attributes->device = found ? std::max(found->card, 0) : cudaInvalidDeviceId;
    return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, cudaMemcpyKind /*kind*/,
                              cudaStream_t stream)
{
    auto held = lock();
    if (std::min(dpitch, spitch) < width)
        return cudaErrorInvalidPitchValue;
    if (stand_in::is_capturing(stream) && (is_ordinary(dst) || is_ordinary(src)))
        die("a captured copy of ordinary host memory");
    return stand_in::enqueue(stream, [=] {
        for (size_t row = 0; row < height; row++)
            copy(static_cast<char *>(dst) + row * dpitch,
                 static_cast<const char *>(src) + row * spitch, 0, width);
    });
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return cudaMemcpy2DAsync(dst, count, src, count, count, 1, kind, stream);
}

cudaError_t cudaMemcpyPeerAsync(void *dst, int dstDevice, const void *src, int srcDevice,
                                size_t count, cudaStream_t stream)
{
    auto held = lock();
    if (block_at(dst)->card != dstDevice || block_at(src)->card != srcDevice ||
        stand_in::is_capturing(stream))
        return cudaErrorInvalidValue;
    return cudaMemcpyAsync(dst, src, count, cudaMemcpyDefault, stream);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    auto held = lock();
    if (is_ordinary(devPtr))
        return cudaErrorInvalidValue;
    return stand_in::enqueue(stream,
                             [=] { copy(static_cast<char *>(devPtr), nullptr, value, count); });
}

CUresult cuMemAddressReserve(CUdeviceptr *ptr, size_t size, size_t alignment, CUdeviceptr /*addr*/,
                             unsigned long long /*flags*/)
{
    auto held = lock();
    *ptr = new_addresses(size, std::max(alignment, GRANULE));
    return size % GRANULE ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr /*ptr*/, size_t /*size*/)
{
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *prop, unsigned long long /*flags*/)
{
    storage content = new_storage(size);
    if (!content)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = reinterpret_cast<uintptr_t>(new chunk{size, prop->location.id, content});
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    delete reinterpret_cast<chunk *>(handle);
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr ptr, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long /*flags*/)
{
    auto held = lock();
    const chunk &own = *reinterpret_cast<chunk *>(handle);
    if (ptr % GRANULE || offset || size != own.bytes || blocks().count(ptr))
        return CUDA_ERROR_INVALID_VALUE;
    blocks()[ptr] = {ptr, size, own.card, own.content, false};
    return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr ptr, size_t /*size*/, const CUmemAccessDesc *desc,
                        size_t /*count*/)
{
    auto held = lock();
    set_usable(ptr, desc->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE &&
                        desc->location.id == blocks().at(ptr).card);
    return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr ptr, size_t /*size*/)
{
    release(reinterpret_cast<void *>(ptr));
    return CUDA_SUCCESS;
}
