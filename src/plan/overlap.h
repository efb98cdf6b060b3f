// The one place that decides whether operands share memory.
#pragma once

#include "plan/plan.h"

typedef enum { TR_DISJOINT, TR_OVERLAPS, TR_UNDECIDED } tr_overlap;

// Whether two indices of `view` name one element. The search is exact, but gives up on strides
// that would take it more than a few milliseconds.
tr_overlap tr_self_overlap(const tr_view *view);

// Whether two views, with their storages at these addresses, have a byte in common.
tr_overlap tr_views_overlap(const tr_view *a, const void *a_storage, const tr_view *b,
                            const void *b_storage);

// Sets is_marked[slot] for each input of which, with the slots at these addresses, a step could
// read an element after it was overwritten. The launch then copies the slot's view to a private
// storage with the same strides, before any step runs, and reads that instead.
void tr_mark_snapshots(const tr_plan *p, void *const slot_data[], bool is_marked[]);
