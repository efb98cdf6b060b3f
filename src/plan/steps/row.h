// Row: each line of the output comes from the same line of the input and statistics of that line.
//
// All operands are floats of one rank. `center` and `scale` have extent 1 on the axes, and the rest
// have out's shape. Work is in tr_row_dtype. With m the line's largest element:
//
//   softmax         out = exp(in - m) / sum(exp(in - m))
//   log softmax     out = in - m - log(sum(exp(in - m)))
//   cross entropy   out = softmax - other; scale = -sum(other * log softmax)
//   RMS norm        scale = 1 / sqrt(mean(in^2) + epsilon); out = in * scale * weight
//   layer norm      center = mean(in); scale = 1 / sqrt(mean((in - center)^2) + epsilon);
//                   out = (in - center) * scale * weight + bias
//
// A norm that has `sum` first stores in + other there, and takes that as its input. A norm's
// statistics, weight and bias may be absent.
#pragma once

#include "plan/lines.h"
#include "plan/plan.h"

typedef enum {
    TR_ROW_SOFTMAX,
    TR_ROW_LOG_SOFTMAX,
    TR_ROW_CROSS_ENTROPY,
    TR_ROW_RMS_NORM,
    TR_ROW_LAYER_NORM,
} tr_row_function;

typedef struct {
    tr_row_function function;
    unsigned axes;
    double epsilon;
} tr_row_params;

enum {
    TR_ROW_OUT,
    TR_ROW_CENTER,
    TR_ROW_SCALE,
    TR_ROW_SUM,
    TR_ROW_IN,
    TR_ROW_OTHER,
    TR_ROW_WEIGHT,
    TR_ROW_BIAS,
    TR_ROW_OPERANDS,
};

// NULL for an absent one.
typedef struct {
    const tr_view *out, *center, *scale, *sum, *in, *other, *weight, *bias;
} tr_row_operands;

// The statistics of empty lines are NaN, and their cross entropy is 0.
tr_status tr_row(tr_plan *p, const tr_row_operands *operands, tr_row_params row);

static inline bool tr_row_is_norm(tr_row_function function)
{
    return function == TR_ROW_RMS_NORM || function == TR_ROW_LAYER_NORM;
}

static inline tr_dtype tr_row_dtype(const tr_step *step)
{
    for (int i = 0; i < TR_ROW_OPERANDS; i++)
        if (step->operand[i].dtype == TR_F64)
            return TR_F64;
    return TR_F32;
}

// A block is a group of lines. The variant is a set of these.
typedef enum {
    TR_ROW_KEEPS_EXPONENTIALS = 1, // the scratch holds a whole group's, so they are computed once
    TR_ROW_SHARES_LINES = 2,       // a block is one long line, and the threads share its pieces
} tr_row_variant;

tr_line_spec tr_row_line_spec(const tr_step *step);

// The scratch begins with this many arrays of tr_line_values_bytes, the last of which also has room
// for TR_ROW_PIECE_VALUES values from each piece of a shared line. Buffers of tr_piece_bytes
// follow; the last is for exponentials, and is longer if they are kept.
enum { TR_ROW_ARRAYS = 6, TR_ROW_BUFFERS = 6, TR_ROW_PIECE_VALUES = 3 };
int64_t tr_row_arrays_bytes(const tr_lines *lines);
