// Running: the product or the extreme so far, along one axis. Running sums are the scan step's.
//
// Operands, real and of one shape: out; the places of the extremes (i32 or i64), absent for a
// product; and in, with out's dtype. Floats are multiplied in f64 and in order, and integers wrap.
// An extreme is the last NaN so far, or else the last of the largest or smallest elements.
#pragma once

#include "plan/lines.h"
#include "plan/plan.h"

enum { TR_RUNNING_OUT, TR_RUNNING_PLACES, TR_RUNNING_IN, TR_RUNNING_OPERANDS };

typedef enum { TR_RUNNING_PRODUCT, TR_RUNNING_MAX, TR_RUNNING_MIN } tr_running_function;

typedef struct {
    tr_running_function function;
    int axis;
} tr_running_params;

tr_status tr_running(tr_plan *p, const tr_view *out, const tr_view *places, const tr_view *in,
                     tr_running_params running);

// A block is a group of lines.
tr_line_spec tr_running_line_spec(const tr_step *step);

// The scratch is this many arrays of tr_line_values_bytes, and then buffers of tr_piece_bytes.
enum { TR_RUNNING_ARRAYS = 2, TR_RUNNING_BUFFERS = 4 };
