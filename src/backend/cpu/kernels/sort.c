// The sort step. Lines are sorted by the leading 32 bits of their keys that are in use, and then
// each run of ties by the rest.
#include "plan/steps/sort.h"
#include "backend/cpu/kernel.h"
#include "backend/cpu/kernels/move.h"
#include "backend/cpu/kernels/radix.h"
#include "backend/cpu/kernels/sort_keys.h"
#include "backend/cpu/kernels/sort_uniform.h"
#include "backend/cpu/kernels/vec_words.h"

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
// NOLINTNEXTLINE(misc-no-recursion): each level takes a digit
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

// Some whole lines, and the places that are wanted of each.
typedef struct {
    const tr_work *work;
    const tr_block *block;
    int64_t lines, length, wanted;
    tr_dtype dtype;
    const char *elements; // dense
    uint32_t *places;     // dense
} batch;

static const int64_t *strides_of(const batch *b, int operand)
{
    return b->work->tiling.nest.stride[operand] + b->work->tiling.nest.rank - 2;
}

static char *address_of(const batch *b, int operand)
{
    return b->work->job->data[operand] + b->block->offset[operand];
}

// Makes each line of the batch its `kept` elements from `values`, and then those from `first` on.
static const char *fetch_elements(const batch *b, const char *values, int64_t kept, int64_t first,
                                  char *buffer)
{
    const int64_t size = tr_dtype_size(b->dtype);
    const int64_t dense[] = {b->length * size, size};
    const int64_t *stride = strides_of(b, TR_SORT_IN);
    const char *from = address_of(b, TR_SORT_IN) + first * stride[1];
    if (!kept && stride[1] == size && (b->lines == 1 || stride[0] == dense[0]))
        return from;
    if (kept)
        tr_move_box(&(tr_box){2, (int64_t[]){b->lines, kept}, size}, buffer, dense, values, NULL,
                    false);
    tr_move_box(&(tr_box){2, (int64_t[]){b->lines, b->length - kept}, size}, buffer + kept * size,
                dense, from, stride, false);
    return buffer;
}

// Each line works just after the places kept from those before it.
static void order_lines(const batch *b, keys k, workspace w, uint32_t *candidates)
{
    const tr_sort_params *sort = b->work->job->step->params;
    for (int64_t line = 0; line < b->lines; line++, k.leading += b->length, k.rest += b->length) {
        const char *elements = b->elements + line * b->length * tr_dtype_size(b->dtype);
        int64_t nans = sort->start == TR_FROM_FIRST ? 0 : count_nans(b->dtype, elements, b->length);
        int64_t first = tr_first_rank(sort, b->length, b->length - nans);
        if (b->work->tiling.variant == TR_SORT_SELECT) {
            select_from_line(w, k, b->length, first, b->wanted, candidates);
        } else if (b->work->tiling.variant == TR_SORT_PICK) {
            pick_from_line(w, k, b->length, first, candidates);
        } else {
            sort_line(w, k, b->length);
            if (first)
                memmove(w.places, w.places + first, (size_t)b->wanted * sizeof *w.places);
        }
        w.places += b->wanted;
    }
}

TR_INLINE void pick_values(batch b, char *restrict to, int64_t size)
{
    for (int64_t line = 0; line < b.lines; line++)
        for (int64_t i = line * b.wanted; i < (line + 1) * b.wanted; i++)
            memcpy(to + i * size, b.elements + (line * b.length + b.places[i]) * size,
                   (size_t)size);
}

static void deliver(const batch *b, int operand, const char *dense, int64_t size)
{
    tr_box box = {2, (int64_t[]){b->lines, b->wanted}, size};
    tr_move_box(&box, address_of(b, operand), strides_of(b, operand), dense, NULL, false);
}

static void collect_values(const batch *b, char *buffer)
{
    int64_t size = tr_dtype_size(b->dtype);
    if (size == 1)
        pick_values(*b, buffer, 1);
    else if (size == 2)
        pick_values(*b, buffer, 2);
    else if (size == 4)
        pick_values(*b, buffer, 4);
    else
        pick_values(*b, buffer, 8);
}

// Turns places in the batch into places in the whole lines, and notes them in `kept_places`.
static void keep_places(const batch *b, uint32_t *kept_places, int64_t kept, int64_t first)
{
    for (int64_t line = 0; kept && line < b->lines; line++) {
        uint32_t *place = b->places + line * kept;
        for (int64_t i = 0; i < kept; i++)
            place[i] = place[i] < kept ? kept_places[line * kept + place[i]]
                                       : (uint32_t)(first + place[i] - kept);
    }
    memcpy(kept_places, b->places, (size_t)(b->lines * b->wanted) * sizeof *kept_places);
}

static void deliver_places(const batch *b, int64_t size, int64_t *buffer)
{
    for (int64_t i = 0, count = b->lines * b->wanted; size == 8 && i < count; i++)
        buffer[i] = b->places[i];
    deliver(b, TR_SORT_PLACES, size == 8 ? (char *)buffer : (char *)b->places, size);
}

static void sort_block(const tr_work *work, const tr_block *block, void *memory)
{
    char *scratch = memory;
    const tr_sort_params *sort = work->job->step->params;
    const tr_view *operand = work->job->step->operand;
    int64_t array = work->tiling.scratch / TR_SORT_ARRAYS;
    keys k = {.leading = (uint32_t *)scratch, .rest = (uint32_t *)(scratch + array / 2)};
    char *buffer = scratch + 2 * array;
    workspace w = {(uint32_t *)(scratch + array), (uint32_t *)(scratch + array + array / 2),
                   (item *)buffer};
    batch b = {.work = work,
               .block = block,
               .lines = tr_block_extent(&work->tiling, block, 1),
               .wanted = operand[TR_SORT_PLACES].shape[sort->axis],
               .dtype = operand[TR_SORT_IN].dtype,
               .places = w.places};
    const bool gives_values = operand[TR_SORT_VALUES].slot != TR_NO_SLOT;
    const int64_t length = tr_block_extent(&work->tiling, block, 0);
    const int64_t pieces = tr_sort_pieces(work->job->step, &work->tiling);
    for (int64_t piece = 0; piece < pieces; piece++) {
        const int64_t first = length * piece / pieces;
        const int64_t kept = piece ? b.wanted : 0;
        b.length = kept + length * (piece + 1) / pieces - first;
        b.elements = fetch_elements(&b, buffer, kept, first, scratch + 4 * array);
        make_keys((ordering){b.dtype, sort->is_descending}, &k, b.elements, b.lines * b.length,
                  buffer);
        order_lines(&b, k, w, (uint32_t *)(scratch + 5 * array));
        if (gives_values || piece + 1 < pieces)
            collect_values(&b, buffer);
        if (pieces > 1)
            keep_places(&b, (uint32_t *)(scratch + 5 * array + array / 2), kept, first);
    }
    if (gives_values)
        deliver(&b, TR_SORT_VALUES, buffer, tr_dtype_size(b.dtype));
    deliver_places(&b, tr_dtype_size(operand[TR_SORT_PLACES].dtype), (int64_t *)buffer);
}

static void sort_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    for_each_block(context, begin, end, scratch, sort_block);
}

TR_CPU_STEP(sort)(const tr_job *job)
{
    tr_work work;
    tr_work_init(&work, job);
    if (work.tiling.variant == TR_SORT_UNIFORM)
        return tr_sort_uniform(&work);
    return tr_run_work(&work, sort_blocks, &work);
}
