// The instructions of the plug-in's own ptx.cuh, as the PTX manual defines them.
#pragma once

#include "backend/cuda/kernels/chunk.cuh"

inline void check_shared(const void *address)
{
    if (reinterpret_cast<uintptr_t>(address) % 16 != 0)
        stand_in::die("shared memory at %p is not aligned to 16 bytes", address);
}

// Until the thread waits, the place holds neither its old bytes nor its new ones.
inline void start_copy(void *shared, const void *global, bool exists)
{
    check_shared(shared);
    const uint4 bytes = exists ? peek<uint4>(global) : uint4{};
    memset(shared, 0x7b, sizeof bytes);
    stand_in::defer([=] { memcpy(shared, &bytes, sizeof bytes); });
}

inline void finish_copies()
{
    stand_in::finish_deferred();
}

struct fragment_place {
    unsigned group = threadIdx.x % stand_in::WARP / 4, thread = threadIdx.x % 4;
};

template <bool IS_TRANSPOSED> void load_matrices(uint32_t (&word)[4], const void *row)
{
    check_shared(row);
    const stand_in::share *rows = stand_in::exchange(row, 16);
    const fragment_place own;
    for (unsigned i = 0; i < 4; i++) {
        auto element = [&](unsigned r, unsigned c) -> uint32_t {
            return same_bits<uint16_t>(
                rows[8 * i + (IS_TRANSPOSED ? c : r)].bytes[2 * (IS_TRANSPOSED ? r : c)]);
        };
        word[i] = element(own.group, 2 * own.thread) | element(own.group, 2 * own.thread + 1) << 16;
    }
}

template <int DTYPE>
void multiply_matrices(float (&c)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1)
{
    const uint32_t words[] = {a[0], a[1], a[2], a[3], b0, b1};
    const stand_in::share *lanes = stand_in::exchange(words, sizeof words);
    auto element = [&](unsigned group, unsigned k, unsigned word) {
        const char *pair = &lanes[4 * group + k % 8 / 2].bytes[4 * word];
        return decode<float, DTYPE>(same_bits<uint16_t>(pair[2 * (k % 2)]));
    };
    const fragment_place own;
    for (unsigned i = 0; i < 4; i++) {
        double sum = c[i];
        for (unsigned k = 0; k < 16; k++)
            sum += double(element(own.group, k, i / 2 + k / 8 * 2)) *
                   element(2 * own.thread + i % 2, k, 4 + k / 8);
        c[i] = float(sum);
    }
}

template <int DTYPE> uint32_t round_pair(float low, float high)
{
    return encode<DTYPE>(low) | uint32_t(encode<DTYPE>(high)) << 16;
}
