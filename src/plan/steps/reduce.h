// Reduce: one value from each line of the input.
//
// Operands: out and in, of one rank and with real dtypes; out has extent 1 on the reduced axes.
// Each element is first converted to `dtype`. Integers are added up exactly and wrap. Floats are
// added up in f64, though 16-bit ones may first be added in f32 over a piece of a line.
#pragma once

#include "plan/lines.h"
#include "plan/plan.h"

typedef enum {
    TR_REDUCE_SUM,
    TR_REDUCE_MEAN,
    TR_REDUCE_NORM,   // of any order, as torch.linalg.vector_norm
    TR_REDUCE_ARGMAX, // along one axis: the first NaN, or else the first largest
} tr_reduction;

typedef struct {
    tr_reduction reduction;
    unsigned axes;
    tr_dtype dtype;
    double order; // of a norm
} tr_reduce_params;

// Empty lines give 0, or NaN for a mean.
tr_status tr_reduce(tr_plan *p, const tr_view *out, const tr_view *in, tr_reduce_params reduce);

// A block is a group of lines. If there are few groups the nest gets a last loop, which counts the
// pieces of a line and moves no operand; its tile depends on the shape alone.
typedef enum { TR_REDUCE_WHOLE_LINES, TR_REDUCE_SPLIT_LINES } tr_reduce_variant;

void tr_reduce_lines(tr_lines *lines, const tr_step *step, const tr_tiling *tiling);

// The scratch is this many arrays of tr_line_values_bytes, and then buffers of tr_piece_bytes.
enum { TR_REDUCE_ARRAYS = 4, TR_REDUCE_BUFFERS = 3 };
