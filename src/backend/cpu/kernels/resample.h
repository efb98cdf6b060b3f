// The part of the resample step that exists once for each compute type, in resample_<dtype>.c.
#pragma once

#include "backend/cpu/kernel.h"
#include "plan/steps/resample.h"

// A block's rows in the scratch, and the terms that join those of x to those of out.
typedef struct {
    tr_resample_kind kind;
    char *rows[TR_RESAMPLE_VIEWS]; // NULL for an absent operand
    int64_t row_bytes;             // whole vectors
    const tr_resample_term *term;
    int64_t terms;
} tr_resample_rows;

typedef struct {
    void (*clear)(const tr_resample_rows *r, int64_t places);
    void (*add_terms)(const tr_resample_rows *r);
} tr_resample_loops;

extern const tr_resample_loops TR_KERNEL(resample_loops_f32), TR_KERNEL(resample_loops_f64);
