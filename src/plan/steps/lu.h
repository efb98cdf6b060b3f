// LU: factors square matrices as P a = L U, by elimination with row exchanges, in f64.
//
// Operands, all floats with the same leading axes:
//
//   factors      [..., n, n]   U, and below its diagonal L, whose own diagonal is 1
//   permutation  [..., n, n]   P
//   sign         [..., 1, 1]   of the determinant
//   logarithm    [..., 1, 1]   of its absolute value
//   inverse      [..., n, n]   only if n is at most TR_LU_MOST_INVERTED
//   a            [..., n, n]
//
// The pivot is a column's first largest element. If that is 0, the column is left as it is. Any
// output may be absent.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum {
    TR_LU_FACTORS,
    TR_LU_PERMUTATION,
    TR_LU_SIGN,
    TR_LU_LOGARITHM,
    TR_LU_INVERSE,
    TR_LU_A,
    TR_LU_VIEWS
};

// Of n: a matrix must fit in a thread's scratch, where this many rows take 8 GiB.
enum { TR_LU_MAX_ORDER = 1 << 15 };
// Past this, the solve step is the faster way from the factors to the inverse.
enum { TR_LU_MOST_INVERTED = 8 };

// n is at least 1.
tr_status tr_lu(tr_plan *p, const tr_view *const view[TR_LU_VIEWS]);

// The nest is the leading axes, and a block is some matrices along its last loop. Each is factored
// a band of columns at a time, whose effect on the rest is one product.
enum { TR_LU_BAND = 32 };

// Offsets in the scratch, which starts with the matrix.
typedef struct {
    int64_t stride; // bytes between its rows
    int64_t columns, panels, order;
    int64_t bytes;
} tr_lu_layout;

tr_lu_layout tr_lu_lay_out(int64_t n);

static inline int64_t tr_lu_order(const tr_step *step)
{
    const tr_view *a = &step->operand[TR_LU_A];
    return a->shape[a->rank - 1];
}
