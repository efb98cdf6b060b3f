// The sort step. Elements become unsigned keys that order as they do, counted from the smallest.
// Lines are sorted by the leading 32 bits that are in use, and then each run of ties by the rest.
#include "plan/steps/sort.h"
#include "backend/cpu/kernels/move.h"

enum {
    NARROW_DIGIT = 8,
    WIDE_DIGIT = 11,
    WIDE_DIGIT_LENGTH = 2048, // from here on, a pass saved is worth the larger tables
    KEY_BITS = 32,
    MOST_DIGITS = KEY_BITS / NARROW_DIGIT,
    RANKS = VEC_BYTES / 4, // in a vector
};

// Part of a key, and the place in the line that it came from.
typedef struct {
    uint32_t place, key;
} item;

typedef struct {
    tr_dtype dtype;
    bool is_descending;
} ordering;

TR_INLINE uint64_t read_bits(const char *from, int64_t size)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } value;
    memcpy(&value, from, (size_t)size);
    return size == 1 ? value.u8 : size == 2 ? value.u16 : size == 4 ? value.u32 : value.u64;
}

static inline uint64_t infinity_bits(tr_dtype dtype)
{
    if (tr_dtype_in(dtype, TR_HALVES))
        return dtype == TR_F16 ? 0x7c00 : 0x7f80;
    return dtype == TR_F32 ? 0x7f800000 : 0x7ff0000000000000;
}

// Floats count outwards from the middle, so that the two zeros meet, and every NaN is the top.
TR_INLINE uint64_t key_of(ordering order, const char *element, int64_t size)
{
    const uint64_t sign = (uint64_t)1 << (8 * size - 1);
    const uint64_t top = sign | (sign - 1);
    uint64_t bits = read_bits(element, size);
    uint64_t key = tr_dtype_in(order.dtype, TR_SIGNED) ? bits ^ sign : bits;
    if (order.dtype == TR_BOOL)
        key = bits != 0;
    if (tr_dtype_in(order.dtype, TR_FLOATS)) {
        uint64_t magnitude = bits & (sign - 1);
        uint64_t negation = -(bits >> (8 * size - 1));
        key = sign + ((magnitude ^ negation) - negation);
        key = magnitude > infinity_bits(order.dtype) ? top : key;
    }
    return order.is_descending ? key ^ top : key;
}

// The keys of a block, in two parts.
typedef struct {
    uint32_t *leading, *rest;
    int leading_bits, rest_bits;
} keys;

static int bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

TR_INLINE void make_narrow_keys(ordering order, keys *k, const char *restrict from, int64_t count,
                                int64_t size)
{
    uint32_t *restrict leading = k->leading;
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
    for (int64_t i = 0; i < count; i++) {
        leading[i] = (uint32_t)key_of(order, from + i * size, size);
        least = leading[i] < least ? leading[i] : least;
        most = leading[i] > most ? leading[i] : most;
    }
    for (int64_t i = 0; i < count; i++)
        leading[i] -= least;
    k->leading_bits = bit_length(most - least);
    k->rest_bits = 0;
}

static void make_wide_keys(ordering order, keys *k, uint64_t *restrict elements, int64_t count)
{
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    for (int64_t i = 0; i < count; i++) {
        elements[i] = key_of(order, (const char *)(elements + i), sizeof *elements);
        least = elements[i] < least ? elements[i] : least;
        most = elements[i] > most ? elements[i] : most;
    }
    int rest_bits = bit_length((most - least) >> KEY_BITS);
    for (int64_t i = 0; i < count; i++)
        k->leading[i] = (uint32_t)((elements[i] - least) >> rest_bits);
    for (int64_t i = 0; rest_bits && i < count; i++)
        k->rest[i] = (uint32_t)((elements[i] - least) & (((uint64_t)1 << rest_bits) - 1));
    k->leading_bits = bit_length((most - least) >> rest_bits);
    k->rest_bits = rest_bits;
}

// From dense elements, which it may overwrite.
static void make_keys(ordering order, keys *k, void *elements, int64_t count)
{
    int64_t size = tr_dtype_size(order.dtype);
    if (size == 1)
        make_narrow_keys(order, k, elements, count, 1);
    else if (size == 2)
        make_narrow_keys(order, k, elements, count, 2);
    else if (size == 4)
        make_narrow_keys(order, k, elements, count, 4);
    else
        make_wide_keys(order, k, elements, count);
}

// An element's rank is the number of smaller ones, plus the equal ones before it.
static void sort_by_ranks(uint32_t *places, const uint32_t *key, int64_t count)
{
    int32_t signed_keys[TR_LONGEST_RANKING + RANKS];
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
        for (int64_t k = 0; k < tr_min64(RANKS, count - first); k++)
            places[smaller[k] + seen[smaller[k]]++] = (uint32_t)(first + k);
    }
}

// A stable pass for each digit, from the lowest, back and forth between two arrays. Returns the one
// that holds the result.
TR_INLINE const item *sort_digits(item *from, item *to, int64_t count, int bits, int digits)
{
    const uint32_t mask = (1U << bits) - 1;
    uint32_t starts[MOST_DIGITS][1 << WIDE_DIGIT];
    for (int digit = 0; digit < digits; digit++)
        memset(starts[digit], 0, sizeof(uint32_t) << bits);
    for (int64_t i = 0; i < count; i++) {
        uint32_t key = from[i].key;
#pragma GCC unroll 4
        for (int digit = 0; digit < digits; digit++)
            starts[digit][key >> digit * bits & mask]++;
    }
#pragma GCC unroll 1
    for (int digit = 0; digit < digits; digit++) {
        uint32_t *start = starts[digit];
        if (start[from->key >> digit * bits & mask] == count)
            continue;
        for (uint32_t value = 0, before = 0; value <= mask; value++) {
            before += start[value];
            start[value] = before - start[value];
        }
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++)
            to[start[from[i].key >> digit * bits & mask]++] = from[i];
        item *emptied = from;
        from = to;
        to = emptied;
    }
    return from;
}

// Lists the places of `key` in sorted order; the two arrays may be one. `key` has `bits` bits, and
// room for a whole last vector. `items` has room for twice the count.
static void sort_keys(uint32_t *places, const uint32_t *key, int64_t count, int bits, item *items)
{
    if (count <= TR_LONGEST_RANKING) {
        sort_by_ranks(places, key, count);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        items[i] = (item){(uint32_t)i, key[i]};
    int64_t digits =
        tr_ceil_div(bits | !bits, count < WIDE_DIGIT_LENGTH ? NARROW_DIGIT : WIDE_DIGIT);
    int width = (int)tr_ceil_div(bits, digits);
    item *other = items + count;
    const item *sorted = digits == 1   ? sort_digits(items, other, count, width, 1)
                         : digits == 2 ? sort_digits(items, other, count, width, 2)
                         : digits == 3 ? sort_digits(items, other, count, width, 3)
                                       : sort_digits(items, other, count, width, MOST_DIGITS);
    for (int64_t i = 0; i < count; i++)
        places[i] = sorted[i].place;
}

// Reorders each run of places whose leading bits tie. `spare` has room for the count.
static void break_ties(uint32_t *places, keys k, int64_t count, uint32_t *spare, item *items)
{
    for (uint32_t *run = places, *end = places + count; run < end;) {
        int64_t length = 1;
        while (run + length < end && k.leading[run[length]] == k.leading[*run])
            length++;
        if (length > 1) {
            for (int64_t i = 0; i < length; i++)
                spare[i] = k.rest[run[i]];
            sort_keys(spare, spare, length, k.rest_bits, items);
            for (int64_t i = 0; i < length; i++)
                spare[i] = run[spare[i]];
            memcpy(run, spare, (size_t)length * sizeof *run);
        }
        run += length;
    }
}

static void sort_block(const tr_work *work, const tr_block *block, char *scratch)
{
    const tr_job *job = work->job;
    const tr_tiling *tiling = &work->tiling;
    const tr_sort_params *sort = job->step->params;
    int loop = tiling->nest.rank - 2;
    int64_t length = block->extent[loop + 1];
    int64_t count = block->extent[loop] * length;
    int64_t array = tiling->scratch / TR_SORT_ARRAYS;
    keys k = {.leading = (uint32_t *)scratch, .rest = (uint32_t *)(scratch + array / 2)};
    uint32_t *places = (uint32_t *)(scratch + array);
    uint32_t *spare = (uint32_t *)(scratch + array + array / 2);
    char *buffer = scratch + 2 * array;

    ordering order = {job->step->operand[1].dtype, sort->is_descending};
    tr_box box = {2, block->extent + loop, tr_dtype_size(order.dtype)};
    tr_move_box(&box, buffer, NULL, job->data[1] + block->offset[1], tiling->nest.stride[1] + loop,
                false);
    make_keys(order, &k, buffer, count);
    for (int64_t first = 0; first < count; first += length, k.leading += length, k.rest += length) {
        sort_keys(places + first, k.leading, length, k.leading_bits, (item *)buffer);
        if (k.rest_bits)
            break_ties(places + first, k, length, spare, (item *)buffer);
    }

    box.size = tr_dtype_size(job->step->operand[0].dtype);
    for (int64_t i = 0; box.size == 8 && i < count; i++)
        memcpy(buffer + i * 8, &(int64_t){places[i]}, 8);
    tr_move_box(&box, job->data[0] + block->offset[0], tiling->nest.stride[0] + loop,
                box.size == 8 ? buffer : (char *)places, NULL, false);
}

static void sort_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    tr_block block;
    tr_block_at(&work->tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(&work->tiling, &block))
        sort_block(work, &block, scratch);
}

TR_CPU_STEP(sort)(const tr_job *job)
{
    return tr_run_blocks(job, sort_blocks);
}
