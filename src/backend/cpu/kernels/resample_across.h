// Resamples in vectors that run across the lines. Define first what lane.h needs.
#pragma once

#include "backend/cpu/kernels/resample_lanes.h"

// One place of a run of lines.
typedef struct {
    const char *x, *x_index;
    char *out, *out_index;
    int32_t first_term;
    result *partial; // moves on with each vector
} row;

TR_INLINE lane load_across(tr_dtype dtype, bool gathers, const tr_resample_lines *of, const char *x,
                           int64_t line)
{
#define LINE_AT(i) ((i) * (of->line_stride / tr_dtype_size(dtype)))
    if (!gathers)
        return load_samples(dtype, x + line * tr_dtype_size(dtype));
    return gather_samples(dtype, x + line * of->line_stride,
                          (const int64_t[]){EACH_SCALAR(LINE_AT)});
}

// `count` vectors from line `first` on. A few step back to stay inside the run.
TR_INLINE void add_terms(tr_dtype dtype, bool is_max, bool gathers, int count,
                         const tr_resample_span *s, row *r, int64_t first)
{
    const tr_resample_lines *of = s->of;
    int64_t line[MOST_VECTORS];
    result sum[MOST_VECTORS];
#pragma GCC unroll 4
    for (int v = 0; v < count; v++) {
        line[v] = count < MOST_VECTORS ? tr_min64(first + v * LANES, s->lines - LANES)
                                       : first + v * LANES;
        sum[v] = s->is_first ? nothing_yet(s->kind) : r->partial[v];
    }
    for (int32_t next = r->first_term; next >= 0; next = s->term[next].next) {
        const tr_resample_term *term = &s->term[next];
        const char *x = r->x + term->from * of[TR_RESAMPLE_X].place_stride;
#pragma GCC unroll 4
        for (int v = 0; v < count; v++) {
            const lane value = load_across(dtype, gathers, &of[TR_RESAMPLE_X], x, line[v]);
            if (!is_max) {
                sum[v].value = lane_fma(value, lane_constant(term->weight), sum[v].value);
                continue;
            }
            lane_mask index = (lane_mask){0} + (int32_t)term->weight;
            if (!gathers && r->x_index)
                index += __builtin_convertvector(
                    READ(narrow_indices, r->x_index + line[v] * (int64_t)sizeof(int32_t) +
                                             term->from * of[TR_RESAMPLE_X_INDEX].place_stride),
                    lane_mask);
            sum[v] = keep_larger(sum[v], value, index, ~(lane_mask){0});
        }
    }
#pragma GCC unroll 4
    for (int v = 0; v < count; v++) {
        if (!s->is_last) {
            r->partial[v] = sum[v];
            continue;
        }
        store_samples(of[TR_RESAMPLE_OUT].dtype, r->out + line[v] * of[TR_RESAMPLE_OUT].line_stride,
                      sum[v].value);
        if (is_max)
            store_indices(of[TR_RESAMPLE_OUT_INDEX].dtype,
                          r->out_index + line[v] * of[TR_RESAMPLE_OUT_INDEX].line_stride,
                          sum[v].index);
    }
    r->partial += s->is_first && s->is_last ? 0 : count;
}

TR_INLINE char *row_of(const tr_resample_lines *lines, int64_t run, int64_t place)
{
    return lines->data ? lines->data + run * lines->run_stride + place * lines->place_stride : NULL;
}

TR_INLINE void run_across_as(tr_dtype dtype, bool is_max, bool gathers,
                             const tr_resample_span *shared)
{
    const tr_resample_span s = *shared; // a copy, which no store can change
    const bool takes_most = IS_TUNED && !is_max && !gathers;
    const int few = gathers ? 1 : 2;
    row r = {.partial = (result *)s.partial};
    for (int64_t run = 0; run < s.runs; run++) {
        r.x = row_of(&s.of[TR_RESAMPLE_X], run, 0);
        r.x_index = row_of(&s.of[TR_RESAMPLE_X_INDEX], run, 0);
        for (int64_t place = 0; place < s.places; place++) {
            r.out = row_of(&s.of[TR_RESAMPLE_OUT], run, place);
            r.out_index = is_max ? row_of(&s.of[TR_RESAMPLE_OUT_INDEX], run, place) : NULL;
            r.first_term = s.first_term[place];
            int64_t line = 0;
            for (; takes_most && line + MOST_VECTORS * LANES <= s.lines;
                 line += MOST_VECTORS * LANES)
                add_terms(dtype, is_max, false, MOST_VECTORS, &s, &r, line);
            for (; line < s.lines; line += few * LANES)
                add_terms(dtype, is_max, gathers, few, &s, &r, line);
        }
    }
}

static void run_across(tr_resample_span *s)
{
    WITH_FORM(s, run_across_as, false, s);
}

static void run_gathered(tr_resample_span *s)
{
    WITH_FORM(s, run_across_as, true, s);
}
