// The part of the solve step that exists once for each compute type, in solve_<dtype>.c.
#pragma once

#include "backend/cpu/kernels/product.h"
#include "plan/steps/solve.h"

// A strip of unknowns, which depend only on each other once `known` is taken from their b.
typedef struct {
    const tr_solve_params *solve;
    tr_rows a;     // the square on the diagonal
    tr_rows known; // as wide as the panels; its data is NULL for the first strip
    tr_panels x;   // from the strip's first row; holds b on entry
    int64_t rows, panels;
} tr_strip;

typedef void tr_substitute(const tr_strip *strip);
tr_substitute TR_KERNEL(substitute_f32), TR_KERNEL(substitute_f64);
tr_substitute TR_KERNEL(substitute_c64), TR_KERNEL(substitute_c128);
