// Outputs whose extent along one axis depends on data, such as the elements that a mask selects.
//
// The caller gives such an output its largest shape. Steps count its entries into a temporary. The
// launch waits for them, reads that count back and fills only so many entries.
#pragma once

#include "plan/plan.h"

enum { TR_MAX_COUNTED_OUTPUTS = 2 };

typedef struct {
    tr_view out;
    tr_view from; // has slot TR_NO_SLOT if steps write the entries where they belong
    int axis;
} tr_counted_output;

// All the counted outputs of a plan have the same count, and the first one's is read.
typedef struct tr_counted {
    int count_slot; // a temporary of one i64
    int outputs;
    tr_counted_output output[TR_MAX_COUNTED_OUTPUTS];
    int64_t count; // as the last launch found it; so threads cannot share such a plan
} tr_counted;

// Declares that `out` keeps only its first `count` entries along `axis`. They are copied from the
// temporary `from`, which has out's shape. With no `from`, the axis is 0 and steps write them.
// Along any other axis the entries close up, so out is refused unless it is dense.
tr_status tr_count_output(tr_plan *p, const tr_view *out, int axis, const tr_view *from,
                          const tr_view *count);

// Where the last launch put counted output `k`.
tr_view tr_counted_view(const tr_counted *counted, int k);

// Refuses a plan with counted outputs. `where` completes "so it cannot run ...".
tr_status tr_refuse_counted(const tr_plan *p, tr_status status, const char *where);
