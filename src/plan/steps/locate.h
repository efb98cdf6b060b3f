// Locate: out[i] = base + the sum of index[k][i] * stride[k]. It turns indices into several axes
// into one index for a gather or a scatter, each checked against its own axis.
//
// Operands: out (i64), then one or more indices (i32 or i64), of one shape. An index outside
// [0, limit) raises a fault, and gives TR_NOWHERE.
#pragma once

#include "plan/steps/gather.h"

enum { TR_NOWHERE = -1 };

// No partial sum from valid indices may be negative.
typedef struct {
    int64_t base;
    tr_gather_params axis[TR_MAX_RANK];
} tr_locate_params;

tr_status tr_locate(tr_plan *p, const tr_view *out, const tr_view index[], int count,
                    const tr_locate_params *locate);

// A block covers at most the last two loops.
