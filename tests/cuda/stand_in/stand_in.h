// A stand-in for the parts of CUDA that the plug-in uses, so that its sources run on the host.
//
// It is stricter than a card. A device address is never mapped, so only copies and kernels can
// reach its memory, and each access is checked for bounds, alignment, lifetime and card. Queued
// work runs as late as it may. A mistake that CUDA would not report ends the process.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>

namespace stand_in
{

constexpr int CARDS = 2;
constexpr int WARP = 32;

[[noreturn]] void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Every call of the runtime holds this.
std::unique_lock<std::recursive_mutex> lock();
int current_card();

// memory.cpp

// The card whose work is running.
extern int running_card;
// Where the bytes really are. They must be in live memory that the running card can reach.
void *reach(const volatile void *address, size_t bytes, size_t alignment);

template <class T> T *reach(T *address, size_t count = 1)
{
    return static_cast<T *>(reach(address, count * sizeof(T), alignof(T)));
}

// streams.cpp

cudaError_t enqueue(cudaStream_t stream, std::function<void()> next);
bool is_capturing(cudaStream_t stream);

// threads.cpp

// Runs the blocks one after another, with a fiber for each thread.
void run_grid(unsigned blocks, unsigned threads, const std::function<void()> &kernel);
void block_barrier();

constexpr size_t SHARE_BYTES = 32;
struct alignas(8) share {
    char bytes[SHARE_BYTES];
};
// Waits for all the warp's lanes, and returns what each of them gave.
const share *exchange(const void *own, size_t bytes);

// Work that a thread has started, and that is only done when it waits for it.
void defer(std::function<void()> work);
void finish_deferred();

} // namespace stand_in
