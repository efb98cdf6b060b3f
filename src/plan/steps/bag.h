// Bag: looks up rows of a table, and joins each stretch of them into one row of the output.
//
// Operands:
//
//   out      [bags, width]     floats
//   names    [bags, width]     for TR_BAG_MAX: the first index that gave each element; 0 for a NaN
//   sizes    [bags]            how many rows each bag has; may be absent
//   table    [rows, width]     with out's dtype
//   index    [count]
//   ends     [bags or bags-1]  where in `index` each bag ends; a last one left out is `count`
//   factors  [count]           for TR_BAG_SUM: each row's multiplier; may be absent
//
// Those that are not floats are i32 or i64, and the width is not 0. The first bag starts at 0. Rows
// are added in order, in the compute type, and an empty bag gives zeros. An index outside
// [0, rows) raises a fault and is left out. Ends that fall or pass `count` raise one too, and then
// the outputs may hold anything.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum {
    TR_BAG_OUT,
    TR_BAG_NAMES,
    TR_BAG_SIZES,
    TR_BAG_TABLE,
    TR_BAG_INDEX,
    TR_BAG_ENDS,
    TR_BAG_FACTORS,
    TR_BAG_OPERANDS,
};

typedef enum { TR_BAG_SUM, TR_BAG_MEAN, TR_BAG_MAX } tr_bag_mode;

typedef struct {
    tr_bag_mode mode;
    int64_t padding; // an index that is left out of every bag, if it is not negative
} tr_bag_params;

tr_status tr_bag(tr_plan *p, const tr_view *const view[TR_BAG_OPERANDS], tr_bag_params bag);

// The nest is out's two axes. The scratch is a block of out, one of names and its sizes, each with
// room for this many elements of eight bytes.
enum { TR_BAG_BLOCK_POINTS = 4096 };
