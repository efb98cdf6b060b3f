// Segments: out[i] is the number of ends that are at most i, which is the segment that i lies in.
//
// Operands: the vectors out and ends, each i32 or i64. Ends that fall, or that pass out's length,
// raise a fault; out may then hold anything.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

typedef struct {
    bool must_cover; // it is a fault too if the last end falls short of out's length
} tr_segments_params;

tr_status tr_number_segments(tr_plan *p, const tr_view *out, const tr_view *ends,
                             tr_segments_params segments);

// The nest is one loop over out, in the order of its index.
enum { TR_SEGMENTS_BLOCK = 2048 };
