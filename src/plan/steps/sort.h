// Sort: the indices that put each line along one axis in order.
//
// Operands: out (i32 or i64) and in (real), of one shape. NaN is the largest value, the two zeros
// are equal, and equal elements keep their order, in a descending sort too.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum { TR_LONGEST_SORT = INT32_MAX };

typedef struct {
    int axis;
    bool is_descending;
} tr_sort_params;

// Refuses an axis longer than TR_LONGEST_SORT.
tr_status tr_sort(tr_plan *p, const tr_view *out, const tr_view *in, tr_sort_params sort);

// The innermost loop of the nest is the sorted axis, and a block is some whole lines. The scratch
// is four arrays with eight bytes for each element of a block.
typedef enum {
    TR_SORT_RANKS, // each element counts those that go before it
    TR_SORT_RADIX,
} tr_sort_variant;

enum { TR_SORT_ARRAYS = 4, TR_LONGEST_RANKING = 128 };
