// Sort: some or all of each line along one axis, in order.
//
// Operands: the places that the elements came from (i32 or i64); their values, which may be absent;
// and in (real, with the values' dtype). They have one shape, except that the outputs may be
// shorter along the axis. NaN is the largest value, the two zeros are equal, and equal elements
// keep their order, in a descending sort too.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum { TR_LONGEST_SORT = INT32_MAX };

enum { TR_SORT_PLACES, TR_SORT_VALUES, TR_SORT_IN, TR_SORT_OPERANDS };

// Where in the sorted line the outputs start. The medians are of an ascending sort, and one long.
typedef enum {
    TR_FROM_FIRST,
    TR_FROM_MEDIAN,        // the first NaN, or else the lower middle
    TR_FROM_NUMBER_MEDIAN, // the lower middle of the numbers, or of the NaNs if there is none
} tr_sort_start;

typedef struct {
    int axis;
    bool is_descending;
    bool is_uniform; // a hint: the elements are independent draws of 64 bits
    tr_sort_start start;
    int64_t first;
} tr_sort_params;

// These refuse an axis longer than TR_LONGEST_SORT.
tr_status tr_sort(tr_plan *p, const tr_view *places, const tr_view *in, tr_sort_params sort);
tr_status tr_sort_pair(tr_plan *p, const tr_view *places, const tr_view *values, const tr_view *in,
                       tr_sort_params sort);

// The rank of the first output, in a line of which `numbers` elements are not NaN.
TR_INLINE int64_t tr_first_rank(const tr_sort_params *sort, int64_t length, int64_t numbers)
{
    if (sort->start == TR_FROM_FIRST)
        return sort->first;
    if (sort->start == TR_FROM_MEDIAN && numbers < length)
        return numbers;
    return ((numbers ? numbers : length) - 1) / 2;
}

// The innermost loop of the nest is the sorted axis, with the input's extent, and a block is some
// whole lines. The scratch is six arrays with eight bytes for each element of a block, or
// of a piece of it and what is kept from the pieces before.
typedef enum {
    TR_SORT_RANKS, // each element counts those that go before it
    TR_SORT_RADIX,
    TR_SORT_SELECT, // few are wanted, so only those that pass a threshold are sorted
    TR_SORT_PICK,   // one is wanted, so only those that share its highest digit are sorted
    // All of one dense line of uniform i64, with dense i64 places. Threads share this one block.
    TR_SORT_UNIFORM,
} tr_sort_variant;

enum { TR_SORT_ARRAYS = 6, TR_LONGEST_RANKING = 128 };

// The first few of a long line are selected from one piece after another. Returns the number of
// pieces, whose lengths differ by one at most.
int64_t tr_sort_pieces(const tr_step *step, const tr_tiling *tiling);
