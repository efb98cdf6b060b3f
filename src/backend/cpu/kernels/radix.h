// The passes of a radix sort, over items of one word each, at any address.
#pragma once

#include "backend/cpu/kernels/unaligned.h"
#include "backend/cpu/kernels/vec.h"

// Items are dealt in groups, counters first. One at a time, each load of a counter waits for the
// address of the store before it, which is three times as slow.
enum { WORD = sizeof(uint64_t), GROUP = 4 };

typedef struct {
    int shift;
    uint32_t mask;
} digit;

// Turns the number of items with each value of a digit into where they start.
TR_INLINE void start_digits(uint32_t *tally, digit d)
{
    for (uint32_t value = 0, before = 0; value <= d.mask; value++) {
        before += tally[value];
        tally[value] = before - tally[value];
    }
}

TR_INLINE void deal_group(char *to, const char *from, int count, digit d, uint32_t *next,
                          bool prefetches)
{
    uint64_t item[GROUP];
    uint32_t place[GROUP];
#pragma GCC unroll 4
    for (int k = 0; k < count; k++)
        item[k] = READ(uint64_t, from + (int64_t)k * WORD);
#pragma GCC unroll 4
    for (int k = 0; k < count; k++)
        place[k] = next[item[k] >> d.shift & d.mask]++;
#pragma GCC unroll 4
    for (int k = 0; k < count; k++) {
        memcpy(to + (int64_t)place[k] * WORD, &item[k], WORD);
        if (prefetches)
            vec_prefetch(to, (int64_t)place[k] * WORD + CACHE_LINE);
    }
}

// Moves each item to the `next` place for its digit. Prefetching pays if `to` is not in the cache.
TR_INLINE void deal_items(void *to, const void *from, int64_t count, digit d, uint32_t *next,
                          bool prefetches)
{
    int64_t i = 0;
    for (; i + GROUP <= count; i += GROUP)
        deal_group(to, (const char *)from + i * WORD, GROUP, d, next, prefetches);
    for (; i < count; i++)
        deal_group(to, (const char *)from + i * WORD, 1, d, next, prefetches);
}
