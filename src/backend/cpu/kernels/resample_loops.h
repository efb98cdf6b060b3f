// Define first what lane.h needs.
#pragma once

#include "backend/cpu/kernels/lane.h"
#include "backend/cpu/kernels/resample.h"

// A sum starts from -0, so that a copied sample keeps its sign.
static void clear(const tr_resample_rows *shared, int64_t places)
{
    const tr_resample_rows r = *shared; // a copy, which no store can change
    const lane nothing = lane_of(r.kind == TR_RESAMPLE_MAX   ? -INFINITY
                                 : r.kind == TR_RESAMPLE_SUM ? -0.0F
                                                             : 0);
    for (int64_t at = 0; at < places * r.row_bytes; at += VEC_BYTES)
        vec_store(r.rows[TR_RESAMPLE_OUT] + at, (vu8)nothing, false);
    if (r.kind == TR_RESAMPLE_MAX)
        memset(r.rows[TR_RESAMPLE_OUT_INDEX], 0, (size_t)(places * r.row_bytes));
}

TR_INLINE void add_weighted(const tr_resample_rows *r, tr_resample_term term)
{
    char *to = r->rows[TR_RESAMPLE_OUT] + term.to;
    const char *from = r->rows[TR_RESAMPLE_X] + term.from;
    const lane weight = lane_of((scalar)term.weight);
#pragma GCC unroll 2
    for (int64_t at = 0; at < r->row_bytes; at += VEC_BYTES)
        vec_store(to + at,
                  (vu8)lane_fma((lane)vec_load(from + at), weight, (lane)vec_load(to + at)), false);
}

TR_INLINE void keep_larger(const tr_resample_rows *r, tr_resample_term term, bool is_first)
{
    char *best = r->rows[TR_RESAMPLE_OUT] + term.to;
    char *best_index = r->rows[TR_RESAMPLE_OUT_INDEX] + term.to;
    for (int64_t at = 0; at < r->row_bytes; at += VEC_BYTES) {
        lane value = (lane)vec_load(r->rows[TR_RESAMPLE_X] + term.from + at);
        lane_mask index = (lane_mask){0} + term.index;
        if (r->rows[TR_RESAMPLE_X_INDEX])
            index += (lane_mask)vec_load(r->rows[TR_RESAMPLE_X_INDEX] + term.from + at);
        if (!is_first) {
            const lane old = (lane)vec_load(best + at);
            const lane_mask wins = (value > old) | (value != value);
            value = lane_select(wins, value, old);
            index = (lane_mask)lane_select(wins, (lane)index, (lane)vec_load(best_index + at));
        }
        vec_store(best + at, (vu8)value, false);
        vec_store(best_index + at, (vu8)index, false);
    }
}

static void add_terms(const tr_resample_rows *shared)
{
    const tr_resample_rows r = *shared;
    for (const tr_resample_term *term = r.term; term != r.term + r.terms; term++) {
        if (r.kind != TR_RESAMPLE_MAX)
            add_weighted(&r, *term);
        else if (term->is_first)
            keep_larger(&r, *term, true);
        else
            keep_larger(&r, *term, false);
    }
}
