// Solve: finds the x for which a x = b, by substitution. Only one triangle of a is read.
//
// Operands: x [..., n, k], a [..., n, n] and b [..., n, k], with the same leading axes. They are
// converted to `compute`, and the solution is converted to x's dtype once. A zero on the diagonal
// gives infinities or NaN. x may be the very same elements as b.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum { TR_SOLVE_X, TR_SOLVE_A, TR_SOLVE_B, TR_SOLVE_VIEWS };

typedef struct {
    tr_dtype compute; // f32, f64, c64 or c128
    bool is_upper;
    bool has_unit_diagonal; // so a's own is not used
} tr_solve_params;

tr_status tr_solve(tr_plan *p, const tr_solve_params *solve, const tr_view *x, const tr_view *a,
                   const tr_view *b);

// The nest is the leading axes, then k. A block is some whole columns of one x.
typedef enum {
    TR_SOLVE_STRIPS, // each strip of rows takes off what all the solved rows contribute
    TR_SOLVE_BANDS,  // for a few columns: a band of strips does that first, streaming a as it lies
} tr_solve_variant;

enum { TR_SOLVE_BAND_ROWS = 48 };

// Offsets in the scratch, which starts with the block's columns.
typedef struct {
    int64_t row_bytes;            // of the columns, and of `known`
    int64_t known, a;             // a strip of each
    int64_t transposed, products; // for bands: the solved columns as rows, and their products
    int64_t bytes;
} tr_solve_layout;

tr_solve_layout tr_solve_lay_out(const tr_step *step, const tr_tiling *tiling);
