// Gather: out[i] is the element index[i] * stride past source[i].
//
// Operands: out, source and index, all with out's shape. `source` sees entry 0 of the indexed axis,
// and has out's dtype; `index` is i32 or i64. An index outside [0, limit) raises a fault and gives
// zero.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

typedef struct {
    int64_t stride, limit; // of the indexed axis
    bool wraps;            // an index in [-limit, 0) counts from the end
} tr_gather_params;

tr_status tr_gather(tr_plan *p, const tr_view *out, const tr_view *source, const tr_view *index,
                    tr_gather_params gather);

// The entry that `index` names, or a value outside [0, limit).
TR_INLINE int64_t tr_gather_entry(const tr_gather_params *gather, int64_t index)
{
    return gather->wraps && index < 0 ? index + gather->limit : index;
}

typedef enum {
    TR_GATHER_ELEMENTS, // a block covers at most the last three loops
    TR_GATHER_RUNS,     // it covers one more, and the innermost is a dense run under one index
    // The source lies along the outer of the last two loops, so each plane of a block is picked
    // that way into the scratch, and then transposed.
    TR_GATHER_TURNED,
} tr_gather_variant;
