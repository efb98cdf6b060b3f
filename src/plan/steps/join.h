// Join: out is its parts, end to end along an axis.
//
// Operands: out, then the parts, of one dtype and of one shape apart from that axis. None is empty.
// The very bits are moved. The nest and the blocks are as the pad step's.
#pragma once

#include "plan/steps/pad.h"

typedef struct {
    int axis;
} tr_join_params;

// Collects parts, and adds a step for each run of them that one can take.
typedef struct {
    const tr_view *out;
    int axis;
    int64_t first, end; // of the parts that wait, along the axis
    int count;
    tr_view part[TR_MAX_OPERANDS - 1];
} tr_joiner;

void tr_begin_join(tr_joiner *j, const tr_view *out, int axis);
// The part may have any dtype, and be empty.
tr_status tr_join_part(tr_plan *p, tr_joiner *j, const tr_view *part);
tr_status tr_end_join(tr_plan *p, tr_joiner *j);
