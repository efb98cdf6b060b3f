// Distance: the norm of the difference between each row of a and each row of b.
//
// Operands, all of one float dtype, of which one of the two outputs is absent:
//
//   out    [..., P, R]
//   pairs  [P (P - 1) / 2]   for matrices: what out would have above its diagonal, row by row
//   a      [..., P, M]       M is not 0
//   b      [..., R, M]
//
// The powers are added in f64, or in a way that is about as good for the dtype: none overflows or
// vanishes unless it would in f64.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum { TR_DISTANCE_OUT, TR_DISTANCE_PAIRS, TR_DISTANCE_A, TR_DISTANCE_B, TR_DISTANCE_OPERANDS };

typedef struct {
    double order; // 0 or more
} tr_distance_params;

tr_status tr_distances(tr_plan *p, const tr_view *out, const tr_view *a, const tr_view *b,
                       double order);
tr_status tr_pair_distances(tr_plan *p, const tr_view *pairs, const tr_view *rows, double order);

// The operands with the shape of out. Those of a and b see the first element of each row.
void tr_spread_distance(const tr_view *operand, tr_view spread[TR_DISTANCE_OPERANDS]);

// A block covers the last two loops of the nest. For `pairs` they are the whole square.
typedef enum {
    TR_DISTANCE_ALONG,  // one pair at a time
    TR_DISTANCE_ACROSS, // the two loops are the rows of a and of b, in either order
} tr_distance_variant;

// The scratch is four buffers, each for this many elements of eight bytes. Across, rows are taken a
// stretch at a time, and tiles are padded.
enum {
    TR_DISTANCE_BUFFER = 16 << 10,
    TR_DISTANCE_STRETCH = 128,
    TR_DISTANCE_TILE_ROWS = 4,
    TR_DISTANCE_TILE_COLUMNS = 16,
};
