// The scan loops of one lane type, exported as SCAN_LOOP. For loops_<dtype>.c.
#pragma once

#include "backend/cpu/kernels/lane.h"
#include "backend/cpu/kernels/scan.h"

#define PART (16 / LANE_SIZE) // shuffles within 16 bytes are the cheap ones
#define LAST_OF_PART(i) ((i) | (PART - 1))
#define PREVIOUS(i) ((i) ? (i)-1 : SCALARS)
#define REVERSED(i) (SCALARS - 1 - (i))

enum { STRIDED_LINES = 4, COLUMN_STEPS = 2 };

// The running sums of x, and in `total` their last in every place.
TR_INLINE lane running_sums(lane x, lane *total)
{
#pragma GCC unroll 4
    for (int bytes = LANE_SIZE; bytes < 16; bytes *= 2)
        x += (lane)vec_shift_parts((vu8)x, bytes);
    *total = LANE_SHUFFLE(x, x, LAST_OF_PART);
    if (SCALARS > PART) {
        x += (lane)vec_raise_parts((vu8)*total, false);
        *total += (lane)vec_raise_parts((vu8)*total, true);
    }
    return x;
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

// The whole vectors of one dense line, which may run backwards.
TR_INLINE void scan_row(const tr_panel *p, tr_dtype dtype, int64_t line, int64_t vectors,
                        bool is_plain)
{
    bool is_reversed = !is_plain && p->in_step < 0;
    int64_t stride = LANES * (is_plain ? stored_size(dtype) : p->in_step);
    int64_t start = is_reversed ? (LANES - 1) * p->in_step : 0;
    const char *in = p->in + line * p->in_line + start;
    char *out = p->out + line * p->out_line + start;
    bool streams = p->streams && lane_is_aligned(dtype, out);
    const lane zero = {0};
    lane carry = lane_of(((scalar *)p->sums)[line]);
    for (int64_t v = 0; v < vectors; v++) {
        vec_prefetch(in, v * stride + p->ahead);
        lane x = lane_load(dtype, in + v * stride);
        lane total;
        x = running_sums(is_reversed ? LANE_SHUFFLE(x, x, REVERSED) : x, &total);
        x = carry + (!is_plain && p->is_exclusive ? LANE_SHUFFLE(x, zero, PREVIOUS) : x);
        lane_store(dtype, out + v * stride, is_reversed ? LANE_SHUFFLE(x, x, REVERSED) : x,
                   streams);
        carry += total;
    }
    ((scalar *)p->sums)[line] = carry[0];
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
    running_sums((part[0] + part[1]) + (part[2] + part[3]), &total);
    ((scalar *)p->sums)[line] += total[0];
}

TR_INLINE void scan_rows(const tr_panel *p, tr_dtype dtype)
{
    int64_t vectors = p->steps / LANES;
    bool is_plain = p->in_step > 0 && !p->is_exclusive;
    for (int64_t line = 0; line < p->lines; line++) {
        if (!p->out)
            add_up_row(p, dtype, line, vectors);
        else if (is_plain)
            scan_row(p, dtype, line, vectors, true);
        else
            scan_row(p, dtype, line, vectors, false);
    }
}

// Some steps of the lines that fill whole vectors. Several at a time spare the sums' loads and
// stores.
TR_INLINE void scan_column_steps(const tr_panel *p, tr_dtype dtype, int64_t step, int count,
                                 bool streams)
{
    for (int64_t line = 0; line + LANES <= p->lines; line += LANES) {
        char *sums = (char *)p->sums + line * LANE_SIZE;
        int64_t offset = line * stored_size(dtype);
        lane sum = lane_load(LANE_DTYPE, sums);
        for (int k = 0; k < count; k++) {
            vec_prefetch(p->in, (step + k + COLUMN_STEPS) * p->in_step + offset);
            lane before = sum;
            sum += lane_load(dtype, p->in + (step + k) * p->in_step + offset);
            if (p->out)
                lane_store(dtype, p->out + (step + k) * p->out_step + offset,
                           p->is_exclusive ? before : sum, streams);
        }
        lane_store(LANE_DTYPE, sums, sum, false);
    }
}

TR_INLINE void scan_columns(const tr_panel *p, tr_dtype dtype)
{
    bool streams = p->streams && ((uintptr_t)p->out | (uintptr_t)p->out_step |
                                  (uintptr_t)(p->lines * stored_size(dtype))) %
                                         CACHE_LINE ==
                                     0;
    int64_t step = 0;
    for (; step + COLUMN_STEPS <= p->steps; step += COLUMN_STEPS)
        scan_column_steps(p, dtype, step, COLUMN_STEPS, streams);
    for (; step < p->steps; step++)
        scan_column_steps(p, dtype, step, 1, streams);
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
    if (steps_done < p.steps)
        scan_strided(&p, dtype, lines_done, steps_done);
}

void SCAN_LOOP(const tr_panel *panel)
{
    if (LANE_DTYPE == TR_F32 && panel->dtype == TR_F16)
        scan_as(panel, TR_F16);
    else if (LANE_DTYPE == TR_F32)
        scan_as(panel, TR_BF16);
    else if (LANE_DTYPE == TR_F64 && panel->dtype == TR_F32)
        scan_as(panel, TR_F32);
    else
        scan_as(panel, LANE_DTYPE);
}
