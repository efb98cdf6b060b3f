// Search: where each value would go in its line of an ascending sequence.
//
// Operands: out (i32 or i64), the values and the sequence, of one rank. The first two have one
// shape, which the sequence has too, except along the last axis. The sequence's dtype is one of
// TR_SEARCH_DTYPES, and the values are converted to it.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum { TR_SEARCH_OUT, TR_SEARCH_VALUES, TR_SEARCH_SEQUENCE, TR_SEARCH_OPERANDS };
enum {
    TR_SEARCH_DTYPES =
        TR_SET(TR_F32) | TR_SET(TR_F64) | TR_SET(TR_I32) | TR_SET(TR_I64) | TR_SET(TR_U64)
};

// It is a bisection of [low, high) at (low + high) / 2. That goes left if the element there is at
// least the value or, with is_right, greater. So a NaN value goes to the end.
typedef struct {
    bool is_right;
} tr_search_params;

tr_status tr_search(tr_plan *p, const tr_view *out, const tr_view *values, const tr_view *sequence,
                    tr_search_params search);

// A block is a run of the innermost loop. The nest sees the first element of each line of the
// sequence.
