#include "backend/cuda/kernels/scan.h"

#include "backend/cuda/kernels/team.cuh"

namespace
{

enum { OUT, IN, OPERANDS };
using args = tr_cuda_scan_args;
using line = line_of<OPERANDS>;

template <class T> using sum_of = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;

// Scans one stretch. carry_in(its total) gives the sum of all that precedes it.
template <class T, class CarryIn>
TR_DEVICE void scan_stretch(const args &a, const line &l, int64_t start, CarryIn carry_in)
{
    using sum = sum_of<T>;
    const chunk c = l.chunk_at(start);
    T x[CHUNK];
    l.read(x, IN, c);
    sum own = 0;
#pragma unroll
    for (T each : x)
        own += each;
    sum running = 0;
    sum total = combine_team(
        l.crew, own, [](sum first, sum second) { return first + second; },
        [&](sum earlier) { running += earlier; });
    running += carry_in(total);
#pragma unroll
    for (T &each : x) {
        sum before = running;
        running += each;
        each = T(a.is_exclusive ? before : running);
    }
    l.write(x, OUT, c);
}

template <class T> TR_KERNEL void scan_lines(TR_ARGUMENTS(args) a)
{
    for (uint32_t group = blockIdx.x; group < groups_of(a.lines); group += gridDim.x) {
        const line l(a.lines, group);
        sum_of<T> carry = 0;
        for (int64_t start = 0; start < a.lines.length; start += l.stretch())
            scan_stretch<T>(a, l, start, [&](sum_of<T> total) {
                sum_of<T> before = carry;
                carry += total;
                return before;
            });
    }
}

template <class Sum> TR_DEVICE void post(tr_cuda_notice *place, Sum value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    volatile tr_cuda_notice *notice = TR_GLOBAL(place);
    notice->bits = bits;
    __threadfence();
    notice->is_ready = 1;
}

template <class Sum> TR_DEVICE Sum await(const tr_cuda_notice *place)
{
    const volatile tr_cuda_notice *notice = TR_GLOBAL(place);
    while (!notice->is_ready)
        __nanosleep(20);
    __threadfence();
    uint64_t bits = notice->bits;
    Sum value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// The carry of the band before, plus the totals of this band's earlier tiles. Unlike a look-back
// that stops at whichever prefix is ready first, it always adds in the same order.
template <class Sum> TR_DEVICE Sum look_back(const args &a, const line &l, uint32_t tile, Sum total)
{
    const int64_t row = int64_t(l.number) * a.tiles;
    const uint32_t first = tile >> a.band_bits << a.band_bits;
    if (l.leads())
        post(a.totals + row + tile, total);
    Sum before = 0;
    for (uint32_t other = first + l.crew.member(); l.length && other < tile;
         other += l.crew.members())
        before += await<Sum>(a.totals + row + other);
    if (l.leads() && first > 0)
        before += await<Sum>(a.carries + row + first - 1);
    before = add_up(l.crew, before);
    if (l.leads() && tile + 1 - first == 1U << a.band_bits)
        post(a.carries + row + tile, before + total);
    return before;
}

// Tiles are handed out in order, so a block waits only for blocks that are already running.
template <class T> TR_KERNEL void scan_tiles(TR_ARGUMENTS(args) a)
{
    __shared__ uint32_t drawn;
    const uint32_t groups = groups_of(a.lines);
    for (uint32_t turn = blockIdx.x; turn < groups * a.tiles; turn += gridDim.x) {
        if (threadIdx.x == 0)
            drawn = atomicAdd(TR_GLOBAL(a.tickets), 1U);
        __syncthreads();
        const uint32_t ticket = drawn;
        __syncthreads();
        const uint32_t tile = ticket / groups;
        const line l(a.lines, ticket % groups);
        scan_stretch<T>(a, l, int64_t(tile) * l.stretch(),
                        [&](sum_of<T> total) { return look_back(a, l, tile, total); });
    }
}

} // namespace

cudaError_t tr_cuda_launch_scan(tr_cuda_grid grid, const tr_cuda_scan_args *a)
{
    return launch(a->lane == TR_F32   ? scan_lines<float>
                  : a->lane == TR_F64 ? scan_lines<double>
                                      : scan_lines<uint64_t>,
                  grid, a);
}

cudaError_t tr_cuda_launch_chained_scan(tr_cuda_grid grid, const tr_cuda_scan_args *a)
{
    return launch(a->lane == TR_F32   ? scan_tiles<float>
                  : a->lane == TR_F64 ? scan_tiles<double>
                                      : scan_tiles<uint64_t>,
                  grid, a);
}
