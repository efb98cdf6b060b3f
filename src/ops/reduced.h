// What the operators that work along lines share: their axes and outputs.
#pragma once

#include "ops/rules.h"

#define TR_ALL_DIMS ((tr_ints){NULL, 0})
#define TR_ONE_DIM(dim) ((tr_ints){&(int64_t){dim}, 1})

// A reduction's operands, of one rank that is at least 1.
typedef struct {
    tr_view in, out;
    unsigned axes;
} tr_reduced;

// Declares an output that may have any dtype; an inferred one gets `dtype`. No dims stand for all.
tr_status tr_declare_reduced(tr_plan *p, const tr_view *self, tr_ints dims, bool keeps_dims,
                             tr_dtype dtype, tr_view *out, tr_reduced *r);
// The same for an output that picks one element of each line, so that it has self's dtype, and
// for one that gives that element's place. Both refuse empty lines.
tr_status tr_declare_pick(tr_plan *p, const tr_view *self, tr_ints dims, bool keeps_dims,
                          tr_view *out, tr_reduced *r);
tr_status tr_declare_place(tr_plan *p, const tr_view *self, int64_t dim, bool keeps_dim,
                           tr_view *out, tr_reduced *r);

// Refuses an i32 output that may have to hold a larger place than it can.
tr_status tr_check_places(tr_plan *p, const tr_view *out, int64_t largest);
