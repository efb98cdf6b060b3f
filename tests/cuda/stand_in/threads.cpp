// Threads as fibers. A warp runs as far as it can before the next one starts, and the order of
// warps, lanes and blocks keeps changing, so that a missing barrier gives a wrong result.
#include "cuda/stand_in/stand_in.h"

#include <cuda_runtime.h>

#include <cstring>
#include <sys/mman.h>
#include <ucontext.h>
#include <vector>

uint3 threadIdx, blockIdx, gridDim;

namespace stand_in
{
namespace
{

constexpr unsigned MOST_THREADS = 256;
constexpr size_t STACK_BYTES = 128 << 10;

enum class state { ready, at_warp, at_block, done };

// swapcontext would make a system call at every switch.
using context = void *[5];

struct fiber {
    context resume;
    bool exists;
    state now;
    unsigned exchanges;
    std::vector<std::function<void()>> deferred;
};

fiber fibers[MOST_THREADS];
context scheduler;
const std::function<void()> *running_kernel;
// Two sets, because a lane may reach the next exchange before another has read this one.
share shares[2][MOST_THREADS];
bool goes_backward;

[[noreturn]] __attribute__((noinline)) void jump(context to)
{
    __builtin_longjmp(to, 1);
}

__attribute__((noinline)) void pause_as(state reason)
{
    fiber &own = fibers[threadIdx.x];
    own.now = reason;
    if (!__builtin_setjmp(own.resume))
        jump(scheduler);
}

void live()
{
    for (;;) {
        (*running_kernel)();
        pause_as(state::done);
    }
}

[[noreturn]] __attribute__((noinline)) void begin_life(unsigned thread)
{
    static ucontext_t first;
    getcontext(&first);
    // Staggered, or the tops of all stacks would compete for a few sets of the cache.
    first.uc_stack.ss_size = STACK_BYTES - size_t(thread) % 64 * 320;
    first.uc_stack.ss_sp =
        mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    makecontext(&first, live, 0);
    fibers[thread].exists = true;
    setcontext(&first);
    die("cannot start a fiber");
}

__attribute__((noinline)) void resume(unsigned thread)
{
    threadIdx.x = thread;
    if (__builtin_setjmp(scheduler))
        return;
    if (fibers[thread].exists)
        jump(fibers[thread].resume);
    begin_life(thread);
}

unsigned in_turn(unsigned number, unsigned count)
{
    return goes_backward ? count - 1 - number : number;
}

// Returns where all its lanes have stopped: at a barrier of the block, or at the end.
state run_warp(unsigned first)
{
    for (;;) {
        for (unsigned lane = 0; lane < WARP; lane++)
            resume(first + in_turn(lane, WARP));
        for (unsigned lane = 1; lane < WARP; lane++)
            if (fibers[first + lane].now != fibers[first].now)
                die("lanes 0 and %u of a warp do not meet at the same kind of barrier", lane);
        if (fibers[first].now != state::at_warp)
            return fibers[first].now;
    }
}

void run_block(unsigned threads)
{
    const unsigned warps = threads / WARP;
    for (unsigned thread = 0; thread < threads; thread++)
        fibers[thread].exchanges = 0;
    for (unsigned ended = 0; ended < warps;) {
        for (unsigned warp = 0; warp < warps; warp++)
            ended += run_warp(in_turn(warp, warps) * WARP) == state::done;
        if (ended != 0 && ended != warps)
            die("some threads ended while others wait at __syncthreads");
    }
    for (unsigned thread = 0; thread < threads; thread++)
        if (!fibers[thread].deferred.empty())
            die("a thread ended with a copy still under way");
}

} // namespace

void run_grid(unsigned blocks, unsigned threads, const std::function<void()> &kernel)
{
    if (threads % WARP != 0 || threads > MOST_THREADS)
        die("a block of %u threads", threads);
    static bool starts_backward;
    starts_backward = !starts_backward;
    running_kernel = &kernel;
    gridDim.x = blocks;
    for (unsigned block = 0; block < blocks; block++) {
        blockIdx.x = starts_backward ? blocks - 1 - block : block;
        goes_backward = starts_backward != (block % 2 == 1);
        run_block(threads);
    }
}

void block_barrier()
{
    pause_as(state::at_block);
}

const share *exchange(const void *own, size_t bytes)
{
    const unsigned thread = threadIdx.x;
    share *set = shares[fibers[thread].exchanges++ % 2];
    memcpy(set[thread].bytes, own, bytes);
    pause_as(state::at_warp);
    return set + thread - thread % WARP;
}

void defer(std::function<void()> work)
{
    fibers[threadIdx.x].deferred.push_back(std::move(work));
}

void finish_deferred()
{
    for (const auto &work : fibers[threadIdx.x].deferred)
        work();
    fibers[threadIdx.x].deferred.clear();
}

} // namespace stand_in
