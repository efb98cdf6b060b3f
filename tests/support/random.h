// Seeded random numbers (SplitMix64), so that a failure can be repeated.
#pragma once

#include "core/base.h"

typedef struct {
    uint64_t state;
} rng;

static inline uint64_t random_bits(rng *r)
{
    uint64_t z = r->state += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
}

// In [least, most].
static inline int64_t random_in(rng *r, int64_t least, int64_t most)
{
    return least + (int64_t)(random_bits(r) % (uint64_t)(most - least + 1));
}

static inline bool one_in(rng *r, int64_t n)
{
    return random_in(r, 1, n) == 1;
}

// In [-1, 1], with all of a double's digits.
static inline double random_real(rng *r)
{
    return (double)(int64_t)random_bits(r) * 0x1p-63;
}

#define RANDOM_PICK(r, array) ((array)[random_in(r, 0, TR_COUNT_OF(array) - 1)])
