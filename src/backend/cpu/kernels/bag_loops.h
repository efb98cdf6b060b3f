// The loops of bag.h. Define first what lane.h needs, and JOIN_BAGS.
//
// A sweep joins a few columns of one bag in registers, so wide rows read its indices again.
#pragma once

#include "backend/cpu/kernels/bag.h"
#include "backend/cpu/kernels/lane.h"

enum { WIDEST_SWEEP = 8, ROWS_AHEAD = 24 };

// What is known when a sweep is compiled.
typedef struct {
    tr_dtype stored;
    bool keeps_largest;
    int vectors; // or 0 for one element
} form;

// One bag: its places in the index, and where its results go.
typedef struct {
    int64_t first, end;
    char *values;
    int64_t *names;
} bag;

TR_INLINE bool takes_entry(const tr_bag_block *b, int64_t entry)
{
    if (__builtin_expect((uint64_t)entry < (uint64_t)b->rows, 1))
        return entry != b->params.padding;
    tr_raise_bad_index(b->fault, entry, b->rows);
    return false;
}

TR_INLINE void prefetch_ahead(form f, const tr_bag_block *b, int64_t place, int64_t offset)
{
    if (place + ROWS_AHEAD >= b->prefetched)
        return;
    offset += tr_listed(&b->index, place + ROWS_AHEAD) * b->table.row_stride;
    vec_prefetch(b->table.data, offset);
    for (int64_t at = CACHE_LINE; at < f.vectors * LANES * stored_size(f.stored); at += CACHE_LINE)
        vec_prefetch(b->table.data, offset + at);
}

TR_INLINE scalar factor_at(form f, const tr_bag_block *b, int64_t place)
{
    return b->factors.data ? scalar_load(f.stored, b->factors.data + place * b->factors.stride) : 1;
}

// These return the bag's size.
TR_INLINE int64_t sweep_vectors(form f, const tr_bag_block *b, bag to, int64_t col)
{
    const int64_t size = stored_size(f.stored);
    const int64_t offset = b->table.offset + col * size;
    lane value[WIDEST_SWEEP] = {0};
    lane_mask name[WIDEST_SWEEP] = {0};
    for (int64_t at = 0; !b->streams && at < f.vectors * LANES * size; at += CACHE_LINE)
        vec_prefetch(to.values, col * size + at + PREFETCH_DISTANCE);
    int64_t taken = 0;
    for (int64_t place = to.first; place < to.end; place++) {
        prefetch_ahead(f, b, place, offset);
        const int64_t entry = tr_listed(&b->index, place);
        if (!takes_entry(b, entry))
            continue;
        const char *row = b->table.data + offset + entry * b->table.row_stride;
        const scalar factor = f.keeps_largest ? 1 : factor_at(f, b, place);
#pragma GCC unroll 8
        for (int v = 0; v < f.vectors; v++) {
            const lane x = lane_load(f.stored, row + v * LANES * size);
            const lane_mask wins = (x > value[v]) | (x != x) | -(int32_t)(taken == 0);
            name[v] = (wins & (int32_t)entry) | (name[v] & ~wins);
            value[v] = f.keeps_largest ? lane_select(wins, x, value[v]) : value[v] + factor * x;
        }
        taken++;
    }
    if (b->params.mode == TR_BAG_MEAN && taken > 1) {
#pragma GCC unroll 8
        for (int v = 0; v < f.vectors; v++)
            value[v] /= (scalar)taken;
    }
#pragma GCC unroll 8
    for (int v = 0; v < f.vectors; v++, col += LANES) {
        lane_store(f.stored, to.values + col * size, value[v], b->streams);
        const lane_mask named = name[v] & (value[v] == value[v]);
        for (int i = 0; f.keeps_largest && i < LANES; i++)
            to.names[col + i] = named[i];
    }
    return taken;
}

TR_INLINE int64_t sweep_element(form f, const tr_bag_block *b, bag to, int64_t col)
{
    const int64_t offset = b->table.offset + col * b->table.col_stride;
    scalar value = 0;
    int64_t name = 0;
    int64_t taken = 0;
    for (int64_t place = to.first; place < to.end; place++) {
        prefetch_ahead(f, b, place, offset);
        const int64_t entry = tr_listed(&b->index, place);
        if (!takes_entry(b, entry))
            continue;
        scalar x = scalar_load(f.stored, b->table.data + offset + entry * b->table.row_stride);
        const bool wins = x > value || x != x || taken == 0;
        name = wins ? entry : name;
        value = !f.keeps_largest ? value + factor_at(f, b, place) * x : wins ? x : value;
        taken++;
    }
    if (b->params.mode == TR_BAG_MEAN && taken > 1)
        value /= (scalar)taken;
    scalar_store(f.stored, to.values + col * stored_size(f.stored), value);
    if (f.keeps_largest)
        to.names[col] = value == value ? name : 0;
    return taken;
}

// The last sweep of a row may overlap the one before.
TR_INLINE void sweep_bags(form f, const tr_bag_block b)
{
    const int64_t width = f.vectors ? f.vectors * LANES : 1;
    bag to = {.end = b.first ? tr_listed(&b.ends, b.first - 1) : 0};
    for (int64_t at = 0; at < b.bags; at++) {
        const bool is_listed = b.first + at < b.ends.count;
        to = (bag){to.end, is_listed ? tr_listed(&b.ends, b.first + at) : b.index.count,
                   tr_rows_from(b.values, at).data, b.names + at * b.cols};
        for (int64_t col = 0, last = b.cols - width;; col = tr_min64(col + width, last)) {
            b.sizes[at] = f.vectors ? sweep_vectors(f, &b, to, col) : sweep_element(f, &b, to, col);
            if (col == last)
                break;
        }
    }
}

// The commonest call gets loops with constants. `b` is a copy, which no store can change.
TR_INLINE void join_bags_as(form f, const tr_bag_block *shared)
{
    tr_bag_block b = *shared;
    if (VEC_IS_CURRENT && f.stored == TR_F32 && !f.keeps_largest && f.vectors && !b.factors.data &&
        b.index.is_wide && b.index.stride == 8 && b.params.padding < 0 && !b.streams) {
        b.factors.data = NULL;
        b.index = (tr_list){b.index.data, 8, b.index.count, true};
        b.params.padding = -1;
        b.streams = false;
        sweep_bags(f, b);
    } else {
        sweep_bags(f, b);
    }
}

TR_INLINE void join_bags_of(const tr_bag_block *b, tr_dtype stored)
{
    const int64_t vectors = b->table.col_stride == stored_size(stored) ? b->cols / LANES : 0;
    if (b->params.mode == TR_BAG_MAX) {
        if (vectors >= 2 && b->rows <= INT32_MAX)
            join_bags_as((form){stored, true, 2}, b);
        else
            join_bags_as((form){stored, true, 0}, b);
    } else if (vectors >= WIDEST_SWEEP && VEC_IS_CURRENT) {
        join_bags_as((form){stored, false, WIDEST_SWEEP}, b);
    } else if (vectors >= 4 && VEC_IS_CURRENT) {
        join_bags_as((form){stored, false, 4}, b);
    } else if (vectors >= 2 && VEC_IS_CURRENT) {
        join_bags_as((form){stored, false, 2}, b);
    } else if (vectors >= 1) {
        join_bags_as((form){stored, false, 1}, b);
    } else {
        join_bags_as((form){stored, false, 0}, b);
    }
}

void JOIN_BAGS(const tr_bag_block *block)
{
    if (block->table.dtype == LANE_DTYPE || LANE_DTYPE == TR_F64)
        join_bags_of(block, LANE_DTYPE);
    else if (block->table.dtype == TR_F16)
        join_bags_of(block, TR_F16);
    else
        join_bags_of(block, TR_BF16);
}
