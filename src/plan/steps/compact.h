// Compact: an entry for each true flag, in order and with no gaps.
//
// Operands: out; count, one i64; flags, a dense bool vector that is not empty; and perhaps a source
// vector of the same length. With a source, out is a vector of its dtype, and gets the flagged
// elements. With none, out is an i64 matrix, and each row gets the coordinates that the flag has in
// an array of `shape`. out has room for every flag; entries from the count on are not written.
//
// With a fifth operand, which is out itself, it runs the other way: out has an element for each
// flag, and the flagged ones get those of the source in order. It is a fault if they run out.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum { TR_COMPACT_OUT, TR_COMPACT_COUNT, TR_COMPACT_FLAGS, TR_COMPACT_SOURCE, TR_COMPACT_KEPT };

typedef struct {
    int64_t shape[TR_MAX_RANK]; // as many extents as out has columns
} tr_compact_params;

// Here the flags are dense in any shape, which is the one that coordinates refer to. Makes `count`.
tr_status tr_compact(tr_plan *p, const tr_view *out, const tr_view *flags, const tr_view *source,
                     tr_view *count);
// The other way. out and source are vectors.
tr_status tr_deal_to_flagged(tr_plan *p, const tr_view *out, const tr_view *flags,
                             const tr_view *source);

// The nest is one loop over the flags. If there are several blocks, a first pass counts in each.
enum { TR_MOST_COMPACT_BLOCKS = 256 };
