// Dropout: out = in * scale where an element's bit of the mask is set, and in * 0 elsewhere.
//
// Operands: out and in, of one shape and one float dtype; and the mask, a vector of u8. Its bits
// follow the elements in row-major order, each byte from its lowest.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

enum { TR_DROPOUT_OUT, TR_DROPOUT_IN, TR_DROPOUT_MASK, TR_DROPOUT_OPERANDS };

typedef struct {
    double scale; // a value of the compute type
} tr_dropout_params;

tr_status tr_dropout(tr_plan *p, const tr_view *out, const tr_view *in, const tr_view *mask,
                     double scale);

// The nest is that of tr_nest_by_index, over out and in. A block has at most this many elements.
enum { TR_DROPOUT_BLOCK = 2048 };
