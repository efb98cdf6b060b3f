// The scan loops of one lane type, exported as SCAN_LOOP. For loops_<dtype>.c.
#pragma once

#include "backend/cpu/kernels/lane.h"
#include "backend/cpu/kernels/scan.h"

#define PART (16 / LANE_SIZE) // shuffles within 16 bytes are the cheap ones
#define LAST_OF_PART(i) ((i) | (PART - 1))
#define PREVIOUS(i) ((i) ? (i)-1 : SCALARS)
#define REVERSED(i) (SCALARS - 1 - (i))

enum { ROW_GROUP = 4, STRIDED_LINES = 4, COLUMN_STEPS = 2, ADDED_STEPS = 4 };

// a + b, on the multiplier where that is exact: the adders are the bottleneck.
TR_INLINE lane add_elsewhere(lane a, lane b)
{
    return VEC_IS_CURRENT && tr_dtype_in(LANE_DTYPE, TR_FLOATS) ? lane_fma(a, lane_of(1), b)
                                                                : a + b;
}

// The running sums within each of some vectors, and in `total` their last in every place. Each
// stage runs on all of them before the next, to hide its latency.
TR_INLINE void running_sums(lane *x, lane *total, int count)
{
#pragma GCC unroll 4
    for (int bytes = LANE_SIZE; bytes < 16; bytes *= 2)
        for (int v = 0; v < count; v++)
            x[v] += (lane)vec_shift_parts((vu8)x[v], bytes);
    for (int v = 0; v < count; v++)
        total[v] = PART == 2 ? (lane)vec_zip((vu8)x[v], (vu8)x[v], LANE_SIZE, true)
                             : LANE_SHUFFLE(x[v], x[v], LAST_OF_PART);
    for (int v = 0; SCALARS > PART && v < count; v++) {
        x[v] = add_elsewhere(x[v], (lane)vec_raise_parts((vu8)total[v], false));
        total[v] = add_elsewhere(total[v], (lane)vec_raise_parts((vu8)total[v], true));
    }
}

// Lines [line, line + count) from step `first` on, side by side, to hide the latency of adding.
TR_INLINE void scan_scalars(const tr_panel *p, tr_dtype dtype, int64_t line, int count,
                            int64_t first)
{
    scalar *sums = (scalar *)p->sums + line;
    scalar sum[STRIDED_LINES];
    for (int k = 0; k < count; k++)
        sum[k] = sums[k];
    for (int64_t step = first; step < p->steps; step++) {
        for (int k = 0; k < count; k++) {
            scalar before = sum[k];
            sum[k] = (scalar)(before + scalar_load(dtype, p->in + step * p->in_step +
                                                              (line + k) * p->in_line));
            if (p->out)
                scalar_store(dtype, p->out + step * p->out_step + (line + k) * p->out_line,
                             p->is_exclusive ? before : sum[k]);
        }
    }
    for (int k = 0; k < count; k++)
        sums[k] = sum[k];
}

TR_INLINE void scan_strided(const tr_panel *p, tr_dtype dtype, int64_t line, int64_t first)
{
    for (; line + STRIDED_LINES <= p->lines; line += STRIDED_LINES)
        scan_scalars(p, dtype, line, STRIDED_LINES, first);
    if (p->lines - line == 3)
        scan_scalars(p, dtype, line, 3, first);
    else if (p->lines - line == 2)
        scan_scalars(p, dtype, line, 2, first);
    else if (p->lines - line == 1)
        scan_scalars(p, dtype, line, 1, first);
}

typedef struct {
    lane carry;
    const char *in;
    char *out;
    int64_t stride; // from one vector to the next
    bool is_reversed, is_exclusive, streams;
} row_cursor;

TR_INLINE void scan_vectors(row_cursor *row, tr_dtype dtype, int64_t first, int count)
{
    const lane zero = {0};
    lane x[ROW_GROUP];
    lane total[ROW_GROUP];
    lane given[ROW_GROUP];
    for (int v = 0; v < count; v++) {
        x[v] = lane_load(dtype, row->in + (first + v) * row->stride);
        given[v] = x[v] = row->is_reversed ? LANE_SHUFFLE(x[v], x[v], REVERSED) : x[v];
    }
    running_sums(x, total, count);
    for (int v = 0; v < count; v++) {
        if (row->is_exclusive) // an integer can be taken out again
            x[v] = tr_dtype_in(LANE_DTYPE, TR_FLOATS) ? LANE_SHUFFLE(x[v], zero, PREVIOUS)
                                                      : x[v] - given[v];
        x[v] += row->carry;
        x[v] = row->is_reversed ? LANE_SHUFFLE(x[v], x[v], REVERSED) : x[v];
        row->carry += total[v];
    }
    for (int v = 0; v < count; v++)
        lane_store(dtype, row->out + (first + v) * row->stride, x[v], row->streams);
}

// The whole vectors of one dense line, which may run backwards.
TR_INLINE void scan_row(const tr_panel *p, tr_dtype dtype, int64_t line, int64_t vectors,
                        bool is_plain)
{
    bool is_reversed = !is_plain && p->in_step < 0;
    int64_t start = is_reversed ? (LANES - 1) * p->in_step : 0;
    row_cursor row = {.in = p->in + line * p->in_line + start,
                      .out = p->out + line * p->out_line + start,
                      .stride = LANES * (is_plain ? stored_size(dtype) : p->in_step),
                      .carry = lane_of(((scalar *)p->sums)[line]),
                      .is_reversed = is_reversed,
                      .is_exclusive = !is_plain && p->is_exclusive};
    row.streams = p->streams && lane_is_aligned(dtype, row.out);
    int64_t out_ahead = is_reversed ? -PREFETCH_DISTANCE : PREFETCH_DISTANCE;
    const int shift = p->spreads ? 2 : 0;
    const int64_t quarter = p->spreads ? vectors / 4 : 0;
    int64_t v = 0;
    for (; VEC_IS_CURRENT && v + ROW_GROUP <= vectors; v += ROW_GROUP) {
        const int64_t group = (int64_t)((uint64_t)v / ROW_GROUP);
        const int64_t fetched = (group & 3) * quarter + (group >> shift) * ROW_GROUP;
        for (int64_t at = 0; at < ROW_GROUP * LANES * stored_size(dtype); at += CACHE_LINE) {
            vec_prefetch(row.in, fetched * row.stride + at + p->ahead);
            if (!row.streams)
                vec_prefetch(row.out, v * row.stride + at + out_ahead);
        }
        scan_vectors(&row, dtype, v, ROW_GROUP);
    }
    for (; v < vectors; v++)
        scan_vectors(&row, dtype, v, 1);
    ((scalar *)p->sums)[line] = row.carry[0];
}

// The sum alone of the same vectors.
TR_INLINE void add_up_row(const tr_panel *p, tr_dtype dtype, int64_t line, int64_t vectors)
{
    const char *in = p->in + line * p->in_line + tr_min64((vectors * LANES - 1) * p->in_step, 0);
    const int64_t stride = LANES * stored_size(dtype);
    lane part[4] = {{0}};
    int64_t v = 0;
    for (; v + 4 <= vectors; v += 4)
        for (int k = 0; k < 4; k++)
            part[k] += lane_load(dtype, in + (v + k) * stride);
    for (; v < vectors; v++)
        part[0] += lane_load(dtype, in + v * stride);
    lane total;
    part[0] = (part[0] + part[1]) + (part[2] + part[3]);
    running_sums(part, &total, 1);
    ((scalar *)p->sums)[line] += total[0];
}

TR_INLINE void scan_rows(const tr_panel *p, tr_dtype dtype)
{
    int64_t vectors = p->steps / LANES;
    bool is_plain = p->in_step > 0 && !p->is_exclusive;
    if (p->out && is_plain && vectors < ROW_GROUP) {
        tr_panel short_rows = *p;
        short_rows.streams = false;
        for (int64_t line = 0; line < p->lines; line++)
            scan_row(&short_rows, dtype, line, vectors, true);
        return;
    }
    for (int64_t line = 0; line < p->lines; line++) {
        if (!p->out)
            add_up_row(p, dtype, line, vectors);
        else if (is_plain)
            scan_row(p, dtype, line, vectors, true);
        else
            scan_row(p, dtype, line, vectors, false);
    }
}

typedef struct {
    bool writes, streams, prefetches, is_exclusive;
} column_mode;

// Some steps of `count` vectors of neighbouring lines, whose sums stay in registers meanwhile.
TR_INLINE void scan_across(const tr_panel *p, tr_dtype dtype, int64_t first, int steps,
                           int64_t line, int count, column_mode mode)
{
    const int64_t size = stored_size(dtype);
    char *sums = (char *)p->sums + line * LANE_SIZE;
    lane sum[CACHE_LINE / (VEC_BYTES / 2)];
    for (int v = 0; v < count; v++)
        sum[v] = lane_load(LANE_DTYPE, sums + (int64_t)v * VEC_BYTES);
    // A load that follows a store a multiple of 4 KB away waits for it, so the loads come first.
    lane x[ADDED_STEPS][CACHE_LINE / (VEC_BYTES / 2)];
    for (int k = 0; k < steps; k++) {
        const char *in = p->in + (first + k) * p->in_step + line * size;
        if (mode.prefetches)
            vec_prefetch(in, tr_max64(steps, COLUMN_STEPS) * p->in_step);
        for (int v = 0; v < count; v++) {
            lane before = sum[v];
            lane term = lane_load(dtype, in + v * LANES * size);
            sum[v] = lane_widens(dtype) ? add_elsewhere(term, before) : term + before;
            x[k][v] = mode.is_exclusive ? before : sum[v];
        }
    }
    for (int k = 0; mode.writes && k < steps; k++) {
        char *out = p->out + (first + k) * p->out_step + line * size;
        if (mode.prefetches && !mode.streams)
            vec_prefetch(out, COLUMN_STEPS * p->out_step);
        for (int v = 0; v < count; v++)
            lane_store(dtype, out + v * LANES * size, x[k][v], mode.streams);
    }
    for (int v = 0; v < count; v++)
        lane_store(LANE_DTYPE, sums + (int64_t)v * VEC_BYTES, sum[v], false);
}

TR_INLINE void scan_column_steps(const tr_panel *p, tr_dtype dtype, int64_t first, int steps,
                                 column_mode mode)
{
    const int vectors = (int)(CACHE_LINE / (LANES * stored_size(dtype)));
    int64_t line = 0;
    for (; VEC_IS_CURRENT && line + vectors * LANES <= p->lines; line += vectors * LANES)
        scan_across(p, dtype, first, steps, line, vectors, mode);
    for (; line + LANES <= p->lines; line += LANES)
        scan_across(p, dtype, first, steps, line, 1,
                    (column_mode){mode.writes, false, mode.prefetches, mode.is_exclusive});
}

TR_INLINE void scan_columns(const tr_panel *p, tr_dtype dtype)
{
    int64_t bytes = p->lines * stored_size(dtype);
    bool streams =
        p->streams && ((uintptr_t)p->out | (uintptr_t)(p->out_step | bytes)) % CACHE_LINE == 0;
    int64_t step = 0;
    // Whole rows in the cache are one run, which the processor fetches best by itself.
    bool prefetches = p->streams || p->in_step != bytes || (p->out && p->out_step != bytes);
    // The commonest case gets a loop with no branches, and so does a pass that only adds up.
    bool is_plain = p->out && !p->is_exclusive && !streams;
    for (; VEC_IS_CURRENT && is_plain && step + COLUMN_STEPS <= p->steps; step += COLUMN_STEPS)
        scan_column_steps(p, dtype, step, COLUMN_STEPS,
                          (column_mode){true, false, prefetches, false});
    for (; VEC_IS_CURRENT && !p->out && step + ADDED_STEPS <= p->steps; step += ADDED_STEPS)
        scan_column_steps(p, dtype, step, ADDED_STEPS, (column_mode){false, false, true, false});
    for (; step < p->steps; step++)
        scan_column_steps(p, dtype, step, 1,
                          (column_mode){p->out != NULL, streams, true, p->is_exclusive});
}

// Vectors take what they can, and scalars the last steps of rows or the last lines of columns.
TR_INLINE void scan_as(const tr_panel *shared, tr_dtype dtype)
{
    const tr_panel p = *shared; // a copy, which no store can change
    int64_t steps_done = p.variant == TR_SCAN_ROWS ? p.steps - p.steps % LANES : 0;
    int64_t lines_done = p.variant == TR_SCAN_COLUMNS ? p.lines - p.lines % LANES : 0;
    if (steps_done)
        scan_rows(&p, dtype);
    if (lines_done)
        scan_columns(&p, dtype);
    if (dtype == TR_F32 && p.variant == TR_SCAN_ROW_FOURS) {
        int64_t first = tr_scan_row_fours(shared);
        if (first == p.steps)
            lines_done = p.lines - p.lines % STRIDED_LINES;
        for (; lines_done + STRIDED_LINES <= p.lines; lines_done += STRIDED_LINES)
            scan_scalars(&p, dtype, lines_done, STRIDED_LINES, first);
    }
    if (steps_done < p.steps)
        scan_strided(&p, dtype, lines_done, steps_done);
}

void SCAN_LOOP(const tr_panel *panel)
{
    const tr_dtype narrow = LANE_DTYPE == TR_F32 ? TR_F16 : TR_F32;
    if (tr_dtype_in(LANE_DTYPE, TR_FLOATS) && panel->dtype == narrow)
        scan_as(panel, narrow);
    else
        scan_as(panel, LANE_DTYPE == TR_F32 ? TR_BF16 : LANE_DTYPE);
}
