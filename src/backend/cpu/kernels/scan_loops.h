// The scan loops of one lane type, exported as SCAN_LOOP. For loops_<dtype>.c.
#pragma once

#include "backend/cpu/kernels/lane.h"
#include "backend/cpu/kernels/scan.h"

// Shuffles within a 16-byte part of a vector are the cheap ones. Index SCALARS picks a zero.
#define PART (16 / LANE_SIZE)
#define UP_IN_PART(i, by) ((i) % PART >= (by) ? (i) - (by) : SCALARS)
#define UP_1(i) UP_IN_PART(i, 1)
#define UP_2(i) UP_IN_PART(i, 2)
#define UP_4(i) UP_IN_PART(i, 4)
#define UP_8(i) UP_IN_PART(i, 8)
#define LAST_OF_PART(i) ((i) | (PART - 1))
#define OTHER_PART(i) (((i) + PART) % SCALARS)
#define PREVIOUS(i) ((i) ? (i)-1 : SCALARS)
#define REVERSED(i) (SCALARS - 1 - (i))

enum { STRIDED_LINES = 4 };

// The running sums of x, and in `total` their last in every place.
TR_INLINE lane running_sums(lane x, lane *total)
{
    const lane zero = {0};
    x += LANE_SHUFFLE(x, zero, UP_1);
    if (PART > 2)
        x += LANE_SHUFFLE(x, zero, UP_2);
    if (PART > 4)
        x += LANE_SHUFFLE(x, zero, UP_4);
    if (PART > 8)
        x += LANE_SHUFFLE(x, zero, UP_8);
    *total = LANE_SHUFFLE(x, x, LAST_OF_PART);
    if (SCALARS > PART) {
        lane other = LANE_SHUFFLE(*total, *total, OTHER_PART);
#define UPPER_PART(i) ((i) >= PART ? (i) : SCALARS + (i))
        x += LANE_SHUFFLE(other, zero, UPPER_PART);
        *total += other;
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

TR_INLINE void scan_strided(const tr_panel *p, tr_dtype dtype, int64_t line)
{
    for (; line + STRIDED_LINES <= p->lines; line += STRIDED_LINES)
        scan_scalars(p, dtype, line, STRIDED_LINES, 0);
    if (p->lines - line == 3)
        scan_scalars(p, dtype, line, 3, 0);
    else if (p->lines - line == 2)
        scan_scalars(p, dtype, line, 2, 0);
    else if (p->lines - line == 1)
        scan_scalars(p, dtype, line, 1, 0);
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
    for (int64_t line = 0; line < p->lines; line++) {
        if (!p->out)
            add_up_row(p, dtype, line, vectors);
        else if (p->in_step > 0 && !p->is_exclusive)
            scan_row(p, dtype, line, vectors, true);
        else
            scan_row(p, dtype, line, vectors, false);
        scan_scalars(p, dtype, line, 1, vectors * LANES);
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
    for (int64_t step = 0; step < p->steps; step++)
        scan_column_steps(p, dtype, step, 1, streams);
}

TR_INLINE void scan_as(const tr_panel *shared, tr_dtype dtype)
{
    const tr_panel p = *shared; // a copy, which no store can change
    int64_t done = 0;
    if (p.variant == TR_SCAN_ROWS && p.steps >= LANES) {
        scan_rows(&p, dtype);
        return;
    }
    if (p.variant == TR_SCAN_COLUMNS) {
        scan_columns(&p, dtype);
        done = p.lines - p.lines % LANES;
    }
    scan_strided(&p, dtype, done);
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
