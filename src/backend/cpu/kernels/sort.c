// The sort step. Elements become unsigned keys that order as they do, and those are sorted 32 bits
// at a time, the low ones first.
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

// Half a key, and the place in the line that it came from.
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

TR_INLINE void make_narrow_keys(ordering order, uint32_t *restrict keys, const char *restrict from,
                                int64_t count, int64_t size)
{
    for (int64_t i = 0; i < count; i++)
        keys[i] = (uint32_t)key_of(order, from + i * size, size);
}

// The keys of dense elements. The upper halves of 64-bit keys follow all the lower ones.
static void make_keys(ordering order, uint32_t *restrict keys, const char *restrict from,
                      int64_t count)
{
    int64_t size = tr_dtype_size(order.dtype);
    if (size == 1)
        make_narrow_keys(order, keys, from, count, 1);
    else if (size == 2)
        make_narrow_keys(order, keys, from, count, 2);
    else if (size == 4)
        make_narrow_keys(order, keys, from, count, 4);
    for (int64_t i = 0; size == 8 && i < count; i++) {
        uint64_t key = key_of(order, from + i * 8, 8);
        keys[i] = (uint32_t)key;
        keys[count + i] = (uint32_t)(key >> KEY_BITS);
    }
}

// Replaces keys by their places in sorted order. An element's rank is the number of smaller ones,
// plus the equal ones before it. `keys` has room for a whole last vector.
static void rank_keys(uint32_t *keys, int64_t count)
{
    int32_t signed_keys[TR_LONGEST_RANKING + RANKS];
    uint8_t seen[TR_LONGEST_RANKING];
    for (int64_t first = 0; first < count; first += RANKS) {
        vec_store(signed_keys + first, (vu8)((vu32)vec_load(keys + first) ^ 1U << 31), false);
        memset(seen + first, 0, RANKS);
    }
    for (int64_t first = 0; first < count; first += RANKS) {
        vi32 own = (vi32)vec_load(signed_keys + first);
        vi32 smaller = {0};
#pragma GCC unroll 4
        for (int64_t other = 0; other < count; other++)
            smaller -= own > signed_keys[other];
        for (int64_t k = 0; k < tr_min64(RANKS, count - first); k++)
            keys[smaller[k] + seen[smaller[k]]++] = (uint32_t)(first + k);
    }
}

// Replaces the line's low keys by its places in sorted order. `high` is NULL for 32-bit keys.
static void sort_by_ranks(uint32_t *low, const uint32_t *high, int64_t count)
{
    rank_keys(low, count);
    if (!high)
        return;
    uint32_t second[TR_LONGEST_RANKING + RANKS] = {0};
    for (int64_t i = 0; i < count; i++)
        second[i] = high[low[i]];
    rank_keys(second, count);
    for (int64_t i = 0; i < count; i++)
        second[i] = low[second[i]];
    memcpy(low, second, (size_t)count * sizeof *low);
}

// Two arrays of items, between which the passes go back and forth.
typedef struct {
    item *now, *next;
    int64_t count;
} shuttle;

// A stable pass for each digit in which the keys differ, from the lowest.
TR_INLINE void sort_digits(shuttle *s, int bits, int digits)
{
    const uint32_t mask = (1U << bits) - 1;
    uint32_t starts[MOST_DIGITS][1 << WIDE_DIGIT];
    for (int digit = 0; digit < digits; digit++)
        memset(starts[digit], 0, sizeof(uint32_t) << bits);
    const int64_t count = s->count;
    for (int64_t i = 0; i < count; i++) {
        uint32_t key = s->now[i].key;
#pragma GCC unroll 4
        for (int digit = 0; digit < digits; digit++)
            starts[digit][key >> digit * bits & mask]++;
    }
    for (int digit = 0; digit < digits; digit++) {
        uint32_t *start = starts[digit];
        item *from = s->now;
        item *to = s->next;
        if (start[from->key >> digit * bits & mask] == count)
            continue;
        for (uint32_t value = 0, before = 0; value <= mask; value++) {
            before += start[value];
            start[value] = before - start[value];
        }
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++)
            to[start[from[i].key >> digit * bits & mask]++] = from[i];
        s->now = to;
        s->next = from;
    }
}

static void sort_items(shuttle *s, int64_t key_bytes)
{
    if (key_bytes == 1)
        sort_digits(s, NARROW_DIGIT, 1);
    else if (key_bytes == 2)
        sort_digits(s, NARROW_DIGIT, 2);
    else if (s->count < WIDE_DIGIT_LENGTH)
        sort_digits(s, NARROW_DIGIT, MOST_DIGITS);
    else
        sort_digits(s, WIDE_DIGIT, MOST_DIGITS - 1);
}

// As sort_by_ranks.
static void sort_by_radix(uint32_t *low, const uint32_t *high, int64_t key_bytes, shuttle s)
{
    for (int64_t i = 0; i < s.count; i++)
        s.now[i] = (item){(uint32_t)i, low[i]};
    sort_items(&s, key_bytes);
    if (high) {
        for (int64_t i = 0; i < s.count; i++)
            s.now[i].key = high[s.now[i].place];
        sort_items(&s, key_bytes);
    }
    for (int64_t i = 0; i < s.count; i++)
        low[i] = s.now[i].place;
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
    uint32_t *keys = (uint32_t *)scratch;
    char *buffer = scratch + array;

    ordering order = {job->step->operand[1].dtype, sort->is_descending};
    tr_box box = {2, block->extent + loop, tr_dtype_size(order.dtype)};
    tr_move_box(&box, buffer, NULL, job->data[1] + block->offset[1], tiling->nest.stride[1] + loop,
                false);
    make_keys(order, keys, buffer, count);
    for (uint32_t *low = keys; low < keys + count; low += length) {
        const uint32_t *high = box.size == 8 ? low + count : NULL;
        if (tiling->variant == TR_SORT_RANKS)
            sort_by_ranks(low, high, length);
        else
            sort_by_radix(low, high, box.size,
                          (shuttle){(item *)buffer, (item *)(buffer + array), length});
    }

    box.size = tr_dtype_size(job->step->operand[0].dtype);
    for (int64_t i = 0; box.size == 8 && i < count; i++)
        memcpy(buffer + i * 8, &(int64_t){keys[i]}, 8);
    tr_move_box(&box, job->data[0] + block->offset[0], tiling->nest.stride[0] + loop,
                box.size == 8 ? buffer : scratch, NULL, false);
}

static void sort_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    tr_block block;
    tr_block_at(&work->tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(&work->tiling, &block))
        sort_block(work, &block, scratch);
}

tr_status TR_KERNEL(cpu_sort)(const tr_job *job)
{
    return tr_run_blocks(job, sort_blocks);
}
