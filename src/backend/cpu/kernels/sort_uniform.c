// Sorts a line of uniform random keys. A few of their highest bits tell nearly all of them apart,
// so an item is one word: the place, under what fits of the key. A long line is first dealt into
// parts, in the output, which threads then sort in their caches.
#include "backend/cpu/kernels/sort_uniform.h"

#include "backend/cpu/kernels/radix.h"
#include "plan/steps/sort.h"

enum {
    PART_ITEMS = 4 << 10,
    MOST_PART_BITS = 10,
    MOST_DEALERS = 8,
    WIDEST_DIGIT = 12,
    SPARE_BITS = 6,    // past those that count a part, so that few items are left out of order
    DEALT_ITEMS = 512, // at a time
};

typedef struct {
    const char *keys;
    char *out;
    int64_t count, dealers;
    int part_bits;
    uint64_t place_mask;
    uint32_t (*next)[1 << MOST_PART_BITS]; // where each dealer's next item of each part goes
} line;

TR_INLINE uint64_t key_at(const line *l, uint64_t place)
{
    return READ(uint64_t, l->keys + place * WORD) ^ (uint64_t)1 << 63;
}

TR_INLINE uint64_t item_at(const line *l, int64_t place)
{
    return (key_at(l, place) & ~l->place_mask) | (uint64_t)place;
}

static void count_parts(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const line l = *(const line *)context;
    for (int64_t k = begin; k < end; k++) {
        uint32_t *size = memset(l.next[k], 0, sizeof *size << l.part_bits);
        for (int64_t i = l.count * k / l.dealers, past = l.count * (k + 1) / l.dealers; i < past;
             i++)
            size[key_at(&l, i) >> (64 - l.part_bits)]++;
    }
}

static void deal_parts(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const line l = *(const line *)context;
    for (int64_t k = begin; k < end; k++) {
        const int64_t past = l.count * (k + 1) / l.dealers;
        for (int64_t first = l.count * k / l.dealers; first < past; first += DEALT_ITEMS) {
            const int64_t count = tr_min64(DEALT_ITEMS, past - first);
            uint64_t items[DEALT_ITEMS];
            for (int64_t i = 0; i < count; i++)
                items[i] = item_at(&l, first + i);
            deal_items(l.out, items, count, (digit){64 - l.part_bits, UINT32_MAX}, l.next[k], true);
        }
    }
}

// Whether b, which has the later place if their keys are equal, goes before a.
TR_INLINE bool overtakes(const line *l, uint64_t a, uint64_t b)
{
    if ((a ^ b) > l->place_mask)
        return b < a;
    return key_at(l, b & l->place_mask) < key_at(l, a & l->place_mask);
}

// Two radix passes leave the items nearly in order, and insertion finishes.
static void sort_part(line l, char *part, int64_t count, uint64_t *low_sorted)
{
    uint64_t *sorted = low_sorted + count;
    const int bits =
        (int)tr_min64((64 - __builtin_clzll(count | 1) + SPARE_BITS + 1) / 2, WIDEST_DIGIT);
    const digit high = {64 - l.part_bits - bits, (1U << bits) - 1};
    const digit low = {high.shift - bits, high.mask};
    uint32_t next[2][1 << WIDEST_DIGIT];
    for (int k = 0; k < 2; k++)
        memset(next[k], 0, sizeof **next << bits);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t item = READ(uint64_t, part + i * WORD);
        next[0][item >> low.shift & low.mask]++;
        next[1][item >> high.shift & high.mask]++;
    }
    start_digits(next[0], low);
    start_digits(next[1], high);
    deal_items(low_sorted, part, count, low, next[0], false);
    deal_items(sorted, low_sorted, count, high, next[1], false);
    for (int64_t i = 1; i < count; i++) {
        const uint64_t item = sorted[i];
        if (__builtin_expect(sorted[i - 1] < (item & ~l.place_mask), 1))
            continue;
        for (int64_t at = i; at > 0 && overtakes(&l, sorted[at - 1], item); at--) {
            sorted[at] = sorted[at - 1];
            sorted[at - 1] = item;
        }
    }
    for (int64_t i = 0; i < count; i++)
        memcpy(part + i * WORD, &(uint64_t){sorted[i] & l.place_mask}, WORD);
}

static void sort_parts(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const line *l = context;
    const uint32_t *ends = l->next[l->dealers - 1];
    for (int64_t part = begin; part < end; part++) {
        const int64_t first = part ? ends[part - 1] : 0;
        sort_part(*l, l->out + first * WORD, ends[part] - first, scratch);
    }
}

// Gives the size of the largest part.
static tr_status split_line(const line *l, int64_t *largest)
{
    TR_TRY(tr_parallel(l->dealers, (int)l->dealers, 0, count_parts, l));
    *largest = 0;
    for (uint32_t part = 0, before = 0; part < 1U << l->part_bits; part++) {
        for (int64_t k = 0; k < l->dealers; k++) {
            before += l->next[k][part];
            l->next[k][part] = before - l->next[k][part];
        }
        *largest = tr_max64(*largest, before - l->next[0][part]);
    }
    return tr_parallel(l->dealers, (int)l->dealers, 0, deal_parts, l);
}

tr_status tr_sort_uniform(const tr_work *work)
{
    uint32_t next[MOST_DEALERS][1 << MOST_PART_BITS];
    line l = {.keys = work->job->data[TR_SORT_IN],
              .out = work->job->data[TR_SORT_PLACES],
              .count = work->job->step->operand[TR_SORT_IN].shape[0],
              .next = next};
    l.place_mask = UINT64_MAX >> __builtin_clzll(l.count);
    while (l.count >> l.part_bits > PART_ITEMS && l.part_bits < MOST_PART_BITS)
        l.part_bits++;
    const int threads = (int)tr_min64(tr_pool_threads(), 1 << l.part_bits);
    l.dealers = tr_min64(threads, MOST_DEALERS);
    int64_t largest = next[0][0] = (uint32_t)l.count;
    if (l.part_bits)
        TR_TRY(split_line(&l, &largest));
    for (int64_t i = 0; !l.part_bits && i < l.count; i++)
        memcpy(l.out + i * WORD, &(uint64_t){item_at(&l, i)}, WORD);
    return tr_parallel(1 << l.part_bits, threads, 2 * (size_t)largest * WORD, sort_parts, &l);
}
