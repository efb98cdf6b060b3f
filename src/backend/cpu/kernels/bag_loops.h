// The loops of bag.h. Define first what lane.h needs, and JOIN_BAGS.
//
// A bag's rows are taken a batch at a time, so that its results are loaded and stored once for each
// batch, while the rows of the next are on their way.
#pragma once

#include "backend/cpu/kernels/bag.h"
#include "backend/cpu/kernels/lane.h"

#include <math.h>

enum {
    BATCH = 16,
    WIDEST_SWEEP = 4, // vectors
    PREFETCHED_BYTES = 512,
    NEAR_TABLE_BYTES = 256 << 10,
};

typedef struct {
    const char *row[BATCH];
    scalar factor[BATCH];
    int64_t entry[BATCH];
    int count;
} batch;

// One bag's results so far.
typedef struct {
    scalar *values;
    int64_t *names;
} joined;

// Takes rows from `place` on, and returns where it stopped.
TR_INLINE int64_t fill_batch(const tr_bag_block *b, tr_dtype stored, int64_t place, int64_t end,
                             int64_t prefetched, batch *rows)
{
    int count = 0;
    for (; place < end && count < BATCH; place++) {
        if (prefetched && place + BATCH < b->index.count) {
            int64_t later = tr_listed(&b->index, place + BATCH) * b->table.row_stride;
            for (int64_t at = 0; at < prefetched; at += CACHE_LINE)
                vec_prefetch(b->table.data, b->table.offset + later + at);
        }
        int64_t entry = tr_listed(&b->index, place);
        if (__builtin_expect((uint64_t)entry >= (uint64_t)b->rows, 0)) {
            tr_raise_bad_index(b->fault, entry, b->rows);
            continue;
        }
        rows->row[count] = b->table.data + b->table.offset + entry * b->table.row_stride;
        rows->entry[count] = entry;
        rows->factor[count] =
            b->factors.data ? scalar_load(stored, b->factors.data + place * b->factors.stride) : 1;
        count += entry != b->params.padding;
    }
    rows->count = count;
    return place;
}

// The vectors start at the columns `col`, and may overlap.
TR_INLINE void add_vectors(tr_dtype stored, const batch *rows, joined to, const int64_t col[],
                           int vectors)
{
    lane sum[WIDEST_SWEEP];
    for (int v = 0; v < vectors; v++)
        sum[v] = (lane)vec_load(to.values + col[v]);
    for (int k = 0; k < rows->count; k++)
        for (int v = 0; v < vectors; v++)
            sum[v] +=
                rows->factor[k] * lane_load(stored, rows->row[k] + col[v] * stored_size(stored));
    for (int v = 0; v < vectors; v++)
        vec_store(to.values + col[v], (vu8)sum[v], false);
}

// A winner is a place in the batch plus 1, or 0 if the name stays.
static void name_winners(int64_t *names, const batch *rows, lane_mask winner)
{
    for (int i = 0; i < LANES; i++) {
        int64_t stays = -(int64_t)(winner[i] == 0);
        names[i] = (names[i] & stays) | (rows->entry[winner[i] - 1 - stays] & ~stays);
    }
}

TR_INLINE void compare_vectors(tr_dtype stored, const batch *rows, joined to, const int64_t col[],
                               int vectors)
{
    lane best[WIDEST_SWEEP];
    lane_mask winner[WIDEST_SWEEP];
    for (int v = 0; v < vectors; v++) {
        best[v] = (lane)vec_load(to.values + col[v]);
        winner[v] = (lane_mask){0};
    }
    lane_mask number = {0};
    for (int k = 0; k < rows->count; k++) {
        number += 1;
        for (int v = 0; v < vectors; v++) {
            lane x = lane_load(stored, rows->row[k] + col[v] * stored_size(stored));
            lane_mask wins = x > best[v];
            winner[v] = (lane_mask)lane_select(wins, (lane)number, (lane)winner[v]);
            best[v] = lane_select(wins | (x != x), x, best[v]);
        }
    }
    for (int v = 0; v < vectors; v++) {
        vec_store(to.values + col[v], (vu8)best[v], false);
        if (lane_any(winner[v]))
            name_winners(to.names + col[v], rows, winner[v]);
    }
}

TR_INLINE void join_vectors(tr_dtype stored, const batch *rows, joined to, const int64_t col[],
                            int vectors)
{
    if (to.names)
        compare_vectors(stored, rows, to, col, vectors);
    else
        add_vectors(stored, rows, to, col, vectors);
}

// There are at least LANES columns. The last sweep has what is left, and ends at the last column.
TR_INLINE void join_dense_rows(tr_dtype stored, const batch *rows, joined to, int64_t cols)
{
    int64_t at = 0;
    for (; cols - at >= (WIDEST_SWEEP + 1) * LANES; at += WIDEST_SWEEP * LANES)
        join_vectors(stored, rows, to, (int64_t[]){at, at + LANES, at + 2 * LANES, at + 3 * LANES},
                     WIDEST_SWEEP);
    if (cols - at > WIDEST_SWEEP * LANES) {
        join_vectors(stored, rows, to, (int64_t[]){at, at + LANES}, 2);
        at += 2 * LANES;
    }
    const int64_t last = cols - LANES;
    if (cols - at > 2 * LANES)
        join_vectors(stored, rows, to,
                     (int64_t[]){at, at + LANES, tr_min64(at + 2 * LANES, last), last},
                     WIDEST_SWEEP);
    else
        join_vectors(stored, rows, to, (int64_t[]){at, last}, 2);
}

TR_INLINE void join_elements(tr_dtype stored, const batch *rows, joined to, int64_t cols,
                             int64_t stride)
{
    for (int64_t col = 0; col < cols; col++) {
        scalar value = to.values[col];
        for (int k = 0; !to.names && k < rows->count; k++)
            value += rows->factor[k] * scalar_load(stored, rows->row[k] + col * stride);
        for (int k = 0; to.names && k < rows->count; k++) {
            scalar x = scalar_load(stored, rows->row[k] + col * stride);
            to.names[col] = x > value ? rows->entry[k] : to.names[col];
            value = x > value || x != x ? x : value;
        }
        to.values[col] = value;
    }
}

static void begin_largest(joined to, int64_t cols, int64_t first_entry)
{
    for (int64_t col = 0; col < cols; col++) {
        to.values[col] = -INFINITY;
        to.names[col] = first_entry;
    }
}

// Returns the bag's size.
TR_INLINE int64_t join_bag(const tr_bag_block *b, tr_dtype stored, int64_t place, int64_t end,
                           int64_t prefetched, joined to)
{
    int64_t size = 0;
    while (place < end) {
        batch rows;
        place = fill_batch(b, stored, place, end, prefetched, &rows);
        if (to.names && size == 0 && rows.count > 0)
            begin_largest(to, b->cols, rows.entry[0]);
        size += rows.count;
        if (b->cols >= LANES && b->table.col_stride == stored_size(stored))
            join_dense_rows(stored, &rows, to, b->cols);
        else
            join_elements(stored, &rows, to, b->cols, b->table.col_stride);
    }
    return size;
}

TR_INLINE void join_bags_of(const tr_bag_block *shared, tr_dtype stored)
{
    const tr_bag_block b = *shared; // a copy, which no store can change
    const bool is_far = tr_capped_mul(b.rows, tr_abs64(b.table.row_stride)) > NEAR_TABLE_BYTES;
    const int64_t prefetched =
        is_far ? tr_min64(b.cols * stored_size(stored), PREFETCHED_BYTES) : 0;
    int64_t place = b.first ? tr_listed(&b.ends, b.first - 1) : 0;
    for (int64_t bag = 0; bag < b.bags; bag++) {
        bool is_listed = b.first + bag < b.ends.count;
        int64_t end = is_listed ? tr_listed(&b.ends, b.first + bag) : b.index.count;
        joined to = {(scalar *)b.values + bag * b.cols,
                     b.params.mode == TR_BAG_MAX ? b.names + bag * b.cols : NULL};
        int64_t size = b.sizes[bag] = join_bag(&b, stored, place, end, prefetched, to);
        for (int64_t col = 0; b.params.mode == TR_BAG_MEAN && size > 1 && col < b.cols; col++)
            to.values[col] /= (scalar)size;
        place = end;
    }
}

void JOIN_BAGS(const tr_bag_block *block)
{
    const int64_t points = block->bags * block->cols;
    const int64_t names = block->params.mode == TR_BAG_MAX ? points : 0;
    const scalar *values = memset(block->values, 0, (size_t)points * sizeof(scalar));
    int64_t *name = memset(block->names, 0, (size_t)names * sizeof *name);
    if (block->table.dtype == LANE_DTYPE || LANE_DTYPE == TR_F64)
        join_bags_of(block, LANE_DTYPE);
    else if (block->table.dtype == TR_F16)
        join_bags_of(block, TR_F16);
    else
        join_bags_of(block, TR_BF16);
    for (int64_t i = 0; i < names; i++)
        name[i] = values[i] == values[i] ? name[i] : 0;
}
