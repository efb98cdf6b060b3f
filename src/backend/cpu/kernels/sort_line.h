// Orders one line of keys, whole or in part. It is sorted by the leading 32 bits that are in use,
// and then each run of ties by the rest.
#pragma once

#include "backend/cpu/kernels/radix.h"
#include "backend/cpu/kernels/sort_keys.h"
#include "backend/cpu/kernels/vec_words.h"
#include "plan/steps/sort.h"

enum {
    NARROW_DIGIT = 8,
    WIDE_DIGIT = 11,
    WIDE_DIGIT_LENGTH = 2048, // from here on, a pass saved is worth the larger tables
    MOST_DIGITS = KEY_BITS / NARROW_DIGIT,
    CACHED_ITEMS = 256 << 10,
    PART_ITEMS = 8 << 10,
    TOP_DIGIT = 10,
    RANKS = VEC_BYTES / 4, // in a vector
};

// Part of a key, and the place in the line that it came from. As a word, the key is its high half.
typedef struct {
    uint32_t place, key;
} item;

// An element's rank is the number of smaller ones, plus the equal ones before it.
static void sort_by_ranks(uint32_t *places, const uint32_t *key, int64_t count)
{
    int32_t signed_keys[TR_LONGEST_RANKING + RANKS];
    int32_t rank[TR_LONGEST_RANKING];
    uint8_t seen[TR_LONGEST_RANKING];
    for (int64_t first = 0; first < count; first += RANKS) {
        vec_store(signed_keys + first, (vu8)((vu32)vec_load(key + first) ^ 1U << 31), false);
        memset(seen + first, 0, RANKS);
    }
    for (int64_t first = 0; first < count; first += RANKS) {
        vi32 own = (vi32)vec_load(signed_keys + first);
        vi32 smaller = {0};
#pragma GCC unroll 4
        for (int64_t other = 0; other < count; other++)
            smaller -= own > signed_keys[other];
        vec_store(rank + first, (vu8)smaller, false);
    }
    for (int64_t i = 0; i < count; i++)
        rank[i] += seen[rank[i]]++;
    for (int64_t i = 0; i < count; i++)
        places[rank[i]] = (uint32_t)i;
}

// A stable pass for each digit, from the lowest, back and forth between two arrays. Returns the one
// that holds the result.
TR_INLINE const item *sort_digits(item *from, item *to, int64_t count, int bits, int digits)
{
    const uint32_t mask = (1U << bits) - 1;
    uint32_t starts[MOST_DIGITS][1 << WIDE_DIGIT];
    for (int k = 0; k < digits; k++)
        memset(starts[k], 0, sizeof(uint32_t) << bits);
    for (int64_t i = 0; i < count; i++) {
        uint32_t key = from[i].key;
#pragma GCC unroll 4
        for (int k = 0; k < digits; k++)
            starts[k][key >> k * bits & mask]++;
    }
#pragma GCC unroll 1
    for (int k = 0; k < digits; k++) {
        const digit d = {KEY_BITS + k * bits, mask};
        if (starts[k][from->key >> k * bits & mask] == count)
            continue;
        start_digits(starts[k], d);
        deal_items(to, from, count, d, starts[k], false);
        item *emptied = from;
        from = to;
        to = emptied;
    }
    return from;
}

// Sorts by the low `bits` bits, and returns the array that holds the result.
static const item *sort_low_bits(item *items, item *other, int64_t count, int bits)
{
    int64_t digits =
        tr_ceil_div(bits | !bits, count < WIDE_DIGIT_LENGTH ? NARROW_DIGIT : WIDE_DIGIT);
    int width = (int)tr_ceil_div(bits, digits);
    return digits == 1   ? sort_digits(items, other, count, width, 1)
           : digits == 2 ? sort_digits(items, other, count, width, 2)
           : digits == 3 ? sort_digits(items, other, count, width, 3)
                         : sort_digits(items, other, count, width, MOST_DIGITS);
}

// Where a sort leaves the places in order and, unless that is NULL, their keys.
typedef struct {
    uint32_t *places, *keys;
} listing;

// Items that outgrow the cache are first dealt out by their highest digit, into parts that fit.
static void sort_items(listing to, item *items, item *other, int64_t count, int bits)
{
    if (count <= CACHED_ITEMS || bits <= WIDE_DIGIT) {
        const item *sorted = sort_low_bits(items, other, count, bits);
        for (int64_t i = 0; i < count; i++)
            to.places[i] = sorted[i].place;
        for (int64_t i = 0; to.keys && i < count; i++)
            to.keys[i] = sorted[i].key;
        return;
    }
    const int rest = bits - (int)tr_min64(bit_length((uint64_t)count / PART_ITEMS), TOP_DIGIT);
    const uint32_t mask = (1U << (bits - rest)) - 1;
    const digit top = {KEY_BITS + rest, mask};
    uint32_t next[1 << TOP_DIGIT] = {0};
    for (int64_t i = 0; i < count; i++)
        next[items[i].key >> rest & mask]++;
    start_digits(next, top);
    deal_items(other, items, count, top, next, true);
    for (uint32_t value = 0, first = 0; value <= mask; first = next[value++])
        if (first < next[value])
            sort_items((listing){to.places + first, to.keys ? to.keys + first : NULL},
                       other + first, items, next[value] - first, rest);
}

// `key` has `bits` bits, and room for a whole last vector. It may be the list of places, if no keys
// are listed. `items` has room for twice the count.
static void sort_keys(listing to, const uint32_t *key, int64_t count, int bits, item *items)
{
    if (count <= TR_LONGEST_RANKING) {
        sort_by_ranks(to.places, key, count);
        for (int64_t i = 0; to.keys && i < count; i++)
            to.keys[i] = key[to.places[i]];
        return;
    }
    for (int64_t i = 0; i < count; i++)
        items[i] = (item){(uint32_t)i, key[i]};
    sort_items(to, items, items + count, count, bits);
}

// Reorders each run of places whose leading bits tie. It overwrites the listed keys.
static void break_ties(listing sorted, keys k, int64_t count, item *items)
{
    for (int64_t first = 0; first + 1 < count; first++) {
        uint32_t *run = sorted.places + first;
        uint32_t *key = sorted.keys + first;
        int64_t length = 1;
        while (first + length < count && key[length] == *key)
            length++;
        if (length == 1)
            continue;
        for (int64_t i = 0; i < length; i++)
            key[i] = k.rest[run[i]];
        sort_keys((listing){key, NULL}, key, length, k.rest_bits, items);
        for (int64_t i = 0; i < length; i++)
            key[i] = run[key[i]];
        memcpy(run, key, (size_t)length * sizeof *run);
        first += length - 1;
    }
}

// One line's room to work in.
typedef struct {
    uint32_t *places, *spare;
    item *items;
} workspace;

static void sort_line(workspace w, keys k, int64_t count)
{
    const listing sorted = {w.places, k.rest_bits ? w.spare : NULL};
    sort_keys(sorted, k.leading, count, k.leading_bits, w.items);
    if (k.rest_bits)
        break_ties(sorted, k, count, w.items);
}

// A key that at least `wanted` elements reach, and seldom many more. The line is dealt out into
// twice as many heaps, each of whose least keys is one element.
static uint32_t find_threshold(workspace w, keys k, int64_t count, int64_t wanted)
{
    int64_t heaps = tr_round_up(2 * wanted, 2 * (int64_t)RANKS);
    uint32_t *least = memcpy(w.spare, k.leading, (size_t)heaps * sizeof *least);
    for (int64_t first = heaps; first + heaps <= count; first += heaps) {
        for (int64_t i = 0; i < heaps; i += RANKS) {
            vu32 key = (vu32)vec_load(k.leading + first + i);
            vu32 so_far = (vu32)vec_load(least + i);
            vu32 is_less = (vu32)(key < so_far);
            vec_store(least + i, (vu8)((key & is_less) | (so_far & ~is_less)), false);
        }
    }
    sort_keys((listing){w.places, NULL}, least, heaps, k.leading_bits, w.items);
    return least[w.places[wanted - 1]];
}

TR_INLINE bool any_at_most(const uint32_t *key, uint32_t threshold)
{
    vi64 passes =
        (vi64)(((vu32)vec_load(key) <= threshold) | ((vu32)vec_load(key + RANKS) <= threshold));
    int64_t any = 0;
    for (int i = 0; i < VEC_BYTES / 8; i++)
        any |= passes[i];
    return any != 0;
}

// Lists, in order, the places of the elements that may be among the first `wanted`.
static int64_t find_candidates(uint32_t *places, keys k, int64_t count, int64_t wanted,
                               uint32_t threshold)
{
    int64_t found = 0;
    bool may_tighten = !k.rest_bits;
    for (int64_t first = 0; first < count; first += 2 * (int64_t)RANKS) {
        if (!any_at_most(k.leading + first, threshold))
            continue;
        for (int64_t at = first; at < tr_min64(first + 2 * (int64_t)RANKS, count); at++) {
            places[found] = (uint32_t)at;
            found += k.leading[at] <= threshold;
        }
        // Once there are enough, a later element that only equals the threshold cannot be wanted.
        if (may_tighten && found >= wanted) {
            if (threshold == 0)
                break;
            threshold--;
            may_tighten = false;
        }
    }
    return found;
}

// Puts first in `places` those of the `wanted` candidates from rank `first` on. It overwrites the
// keys.
static void rank_candidates(workspace w, keys k, const uint32_t *candidates, int64_t found,
                            int64_t first, int64_t wanted)
{
    for (int64_t i = 0; i < found; i++)
        k.leading[i] = k.leading[candidates[i]];
    for (int64_t i = 0; k.rest_bits && i < found; i++)
        k.rest[i] = k.rest[candidates[i]];
    sort_line(w, k, found);
    for (int64_t i = 0; i < wanted; i++)
        w.places[i] = candidates[w.places[first + i]];
}

static void select_from_line(workspace w, keys k, int64_t count, int64_t first, int64_t wanted,
                             uint32_t *candidates)
{
    uint32_t threshold = find_threshold(w, k, count, first + wanted);
    int64_t found = find_candidates(candidates, k, count, first + wanted, threshold);
    rank_candidates(w, k, candidates, found, first, wanted);
}

static void pick_from_line(workspace w, keys k, int64_t count, int64_t rank, uint32_t *candidates)
{
    const int bits = count < WIDE_DIGIT_LENGTH ? NARROW_DIGIT : WIDE_DIGIT;
    const int shift = (int)tr_max64(k.leading_bits - bits, 0);
    uint32_t tally[1 << WIDE_DIGIT];
    memset(tally, 0, sizeof *tally << bits);
    for (int64_t i = 0; i < count; i++)
        tally[k.leading[i] >> shift]++;
    uint32_t value = 0;
    while (rank >= tally[value])
        rank -= tally[value++];
    int64_t found = 0;
    for (int64_t first = 0; first < count; first += RANKS) {
        unsigned hits = vec_bits_of_words((vu32)vec_load(k.leading + first) >> shift == value);
        for (; hits && first + __builtin_ctz(hits) < count; hits &= hits - 1)
            candidates[found++] = (uint32_t)first + __builtin_ctz(hits);
    }
    rank_candidates(w, k, candidates, found, rank, 1);
}
