// Row grad: the gradient of a row step's input, from the gradient of its output.
//
// All operands are floats of out's shape; center and scale have stride 0 on the axes. Work is in
// f64 if any is f64, else in f32. Sums and means run along a line:
//
//   softmax       out = in * (grad - sum(grad * in)), where `in` is the softmax
//   log softmax   out = grad - exp(in) * sum(grad), likewise
//   norm          out = scale * (g - mean(g) - x * mean(g * x)),
//                 with g = grad * weight and x = (in - center) * scale
//
// Only a norm has a scale, and may have a center and a weight. Without a center it is an RMS norm,
// and lacks the term mean(g).
#pragma once

#include "plan/lines.h"
#include "plan/plan.h"

typedef enum {
    TR_ROW_GRAD_SOFTMAX,
    TR_ROW_GRAD_LOG_SOFTMAX,
    TR_ROW_GRAD_NORM,
} tr_row_grad_function;

typedef struct {
    tr_row_grad_function function;
    unsigned axes;
    tr_dtype compute;
} tr_row_grad_params;

enum {
    TR_ROW_GRAD_OUT,
    TR_ROW_GRAD_GRAD,
    TR_ROW_GRAD_IN,
    TR_ROW_GRAD_CENTER,
    TR_ROW_GRAD_SCALE,
    TR_ROW_GRAD_WEIGHT,
    TR_ROW_GRAD_OPERANDS,
};

// They expand to out's shape. NULL for an absent one.
typedef struct {
    const tr_view *grad, *in, *center, *scale, *weight;
} tr_row_grad_inputs;

tr_status tr_row_grad(tr_plan *p, tr_row_grad_function function, unsigned axes, const tr_view *out,
                      tr_row_grad_inputs of);

// A block is a group of lines.
tr_line_spec tr_row_grad_line_spec(const tr_step *step);

// The scratch is this many arrays of tr_line_values_bytes, and then buffers of tr_piece_bytes.
enum { TR_ROW_GRAD_ARRAYS = 6, TR_ROW_GRAD_BUFFERS = 5 };
