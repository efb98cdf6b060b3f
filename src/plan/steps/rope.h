// Rope: out = x * cos + R(x) * sin along the last axis, computed in the compute type.
//
// Operands: out, x, cos and sin, of one shape and float dtype, and in TR_ROPE_MATRIX mode the
// [D, D] matrix.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

typedef enum {
    TR_ROPE_HALF,            // halves a, b become -b, a
    TR_ROPE_INTERLEAVE,      // each pair a, b becomes -b, a
    TR_ROPE_QUARTER,         // quarters a, b, c, d become -b, a, -d, c
    TR_ROPE_INTERLEAVE_HALF, // HALF, after x is replaced by its even and then its odd elements
    TR_ROPE_MATRIX,          // R(x) = x @ matrix
} tr_rope_mode;

enum { TR_ROPE_OUT, TR_ROPE_X, TR_ROPE_COS, TR_ROPE_SIN, TR_ROPE_ROTATE };

typedef struct {
    tr_rope_mode mode;
} tr_rope_params;

// cos and sin must expand to x's shape. `rotate` is NULL unless the mode is TR_ROPE_MATRIX.
tr_status tr_rope(tr_plan *p, tr_rope_mode mode, const tr_view *out, const tr_view *x,
                  const tr_view *cos, const tr_view *sin, const tr_view *rotate);

// A point of the nest is one row. A block covers the last two loops, and runs as strips of rows
// along the last. The scratch holds a strip of each of the four tensors; in TR_ROPE_MATRIX mode,
// x and R(x) for a strip follow.
enum { TR_ROPE_MATRIX_ROWS = 6, TR_ROPE_MATRIX_COLUMNS = 16 };

// The bytes of one buffer for a strip, with room to pad both its rows and their number.
static inline int64_t tr_rope_buffer_bytes(const tr_tiling *tiling)
{
    int64_t rows = tiling->tile[tiling->nest.rank - 1] + TR_ROPE_MATRIX_ROWS;
    return rows * tr_round_up(tiling->unit, TR_ROPE_MATRIX_COLUMNS) * (int64_t)sizeof(double);
}
