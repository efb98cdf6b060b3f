// Scatter: source[i] goes to the element index[i] * stride past target[i].
//
// Operands: target, source and index, of one shape. `target` sees entry 0 of the indexed axis at
// every place along `axis`, and has source's dtype; `index` is i32 or i64. Elements that reach one
// place do so in their order along the axis, and each sum or product is rounded to the dtype. An
// index outside [0, limit) raises a fault and writes nothing.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

typedef enum {
    TR_SCATTER_REPLACE,
    TR_SCATTER_ADD,
    TR_SCATTER_MULTIPLY,
    TR_SCATTER_LARGEST, // these two are for real dtypes; a NaN wins, and an equal value does not
    TR_SCATTER_SMALLEST,
} tr_scatter_mode;

typedef struct {
    int64_t stride, limit; // of the indexed axis
    int axis;
    tr_scatter_mode mode;
} tr_scatter_params;

// `whole` is all that may be written. Off the axis it is at least as large as source and index.
tr_status tr_scatter(tr_plan *p, const tr_view *whole, const tr_view *source, const tr_view *index,
                     int axis, tr_scatter_mode mode);

// Whether `next` replaces `kept` in one of the last two modes.
bool tr_scatter_prefers(tr_scatter_mode mode, tr_number next, tr_number kept);

// A block covers the last two loops. One of them is the axis, which is never split, so no two
// blocks write one place.
typedef enum {
    TR_SCATTER_RUNS,   // the innermost loop is a dense run under one index, to move or to add
    TR_SCATTER_ACROSS, // the axis is the outer of the two
    TR_SCATTER_ALONG,  // the axis is the innermost
    // As runs, under a first loop that moves nothing. Its turns take equal shares of the entries.
    TR_SCATTER_SHARED_RUNS,
} tr_scatter_variant;

// A source that lies along the outer of the two loops is packed, in tiles of these rows and bytes.
enum { TR_SCATTER_TURNED_ROWS = 32, TR_SCATTER_TURNED_BYTES = 32 << 10 };
