// Route: each line of out, along its last axis, is zeros plus the line's values, each added at its
// index. This is the gradient of maxima that were taken with their indices.
//
// Operands: out, the values and the index, which is i32 or i64. The last two have one shape, which
// differs from out's along that axis alone. Values are floats. Those that reach one place are added
// in their order, in out's compute type, and the sum is converted once. An index outside the line
// raises a fault and adds nothing.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum { TR_ROUTE_OUT, TR_ROUTE_VALUES, TR_ROUTE_INDEX, TR_ROUTE_VIEWS };

// The values are not empty unless out is.
tr_status tr_route(tr_plan *p, const tr_view *out, const tr_view *values, const tr_view *index);

typedef enum {
    TR_ROUTE_ALONG,  // a chunk is taken a line at a time
    TR_ROUTE_ACROSS, // a place at a time, where out's lines lie side by side
} tr_route_variant;

// The nest is the lines, and a block is some of its last loop. The scratch has a chunk of their
// values and one of their indices, and then their sums if out is packed.
enum { TR_ROUTE_CHUNK = 2048, TR_ROUTE_CHUNK_BYTES = TR_ROUTE_CHUNK * sizeof(int64_t) };
