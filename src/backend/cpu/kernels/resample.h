// The part of the resample step that exists once for each compute type, in resample_<dtype>.c.
#pragma once

#include "backend/cpu/kernel.h"
#include "plan/steps/resample.h"

// A block of an operand, where it lies or packed in the scratch. The strides count bytes.
typedef struct {
    char *data; // NULL for an absent operand
    int64_t place_stride, run_stride, line_stride;
    tr_dtype dtype;
} tr_resample_lines;

// A block of out, a span of x and the terms that join them.
typedef struct {
    tr_resample_lines of[TR_RESAMPLE_VIEWS];
    tr_resample_kind kind;
    int64_t places, runs, lines; // in each run; for vectors across them, at least one vector
    const int32_t *first_term;   // of each place, or -1
    const tr_resample_term *term;
    // A span that is not the block's last leaves its results in `partial`, for the next to go on
    // from.
    bool is_first, is_last;
    char *partial;

    // For vectors along the axis.
    int64_t x_places; // from the span's first to the end of the axis
    int64_t x_before; // before the span's first
    char *picks;
    bool are_picks_listed;
    int shuffles; // that each pick takes, or 0 if they are gathered
} tr_resample_span;

typedef void tr_resample_loop(tr_resample_span *s);
// By variant.
extern tr_resample_loop *const TR_KERNEL(resample_loops_f32)[], *const
    TR_KERNEL(resample_loops_f64)[];
