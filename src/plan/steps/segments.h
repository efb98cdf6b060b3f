// Segments: cuts out into segments that follow one another, and fills each with its number, or with
// that element of a source.
//
// Operands, all vectors: out; the segments' lengths, i32 or i64; and a source, which may be absent.
// A source has as many elements as the lengths, and out's dtype, of at most eight bytes. With none,
// out is i32 or i64. Negative lengths, or ones that do not add up to out's, raise a fault; out may
// then hold anything.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum { TR_SEGMENTS_OUT, TR_SEGMENTS_LENGTHS, TR_SEGMENTS_SOURCE, TR_SEGMENTS_OPERANDS };

typedef struct {
    // The lengths are given as their running sums, and one more segment takes what they leave.
    bool are_ends;
} tr_segments_params;

// `source` may be NULL.
tr_status tr_fill_segments(tr_plan *p, const tr_view *out, const tr_view *lengths,
                           const tr_view *source);
// out[i] is the number of `ends` that are at most i.
tr_status tr_number_by_ends(tr_plan *p, const tr_view *out, const tr_view *ends);

// The nest is one loop over out, in the order of its index. A first pass adds up the lengths.
