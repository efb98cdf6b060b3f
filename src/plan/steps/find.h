// Find: the number of the first row of a table that equals a key, or that row's label.
//
// Operands, all i32: out, of one element; the key [width]; the table [rows, width], which is not
// empty; and, if there are any, the labels [rows].
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum { TR_FIND_OUT, TR_FIND_KEY, TR_FIND_TABLE, TR_FIND_LABELS };
enum { TR_NOT_FOUND = -1 };

tr_status tr_find(tr_plan *p, const tr_view *out, const tr_view *key, const tr_view *table,
                  const tr_view *labels);

// The nest is one loop over the rows, in their order; its unit is 0, since no block has an output
// of its own. The scratch holds a dense copy of the key.
typedef enum {
    TR_FIND_ROWS,    // each row is dense
    TR_FIND_COLUMNS, // each column is dense
    TR_FIND_STRIDED,
} tr_find_variant;
