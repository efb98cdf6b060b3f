// Reduce: one value, or a pair of them, from each line of the input.
//
// The operands have one rank and real dtypes, and the outputs have extent 1 on the reduced axes.
// Each element is first converted to `dtype`. Integers are added up and multiplied exactly, and
// wrap. Floats are combined in f64, though narrower ones may first be added in f32 over a short
// stretch of a line.
#pragma once

#include "plan/lines.h"
#include "plan/plan.h"

typedef enum {
    TR_REDUCE_SUM,
    TR_REDUCE_MEAN,
    TR_REDUCE_NORM,   // of any order, as torch.linalg.vector_norm
    TR_REDUCE_NANSUM, // of floats, passing over NaN
    TR_REDUCE_PRODUCT,
    TR_REDUCE_LOG_SUM_EXP, // of floats
    // NaN if there is one. With dtype bool these are "any" and "all".
    TR_REDUCE_MAX,
    TR_REDUCE_MIN,
    TR_REDUCE_RANGE, // MIN, and second MAX; it has both outputs
    // Along one axis: the place of the first NaN, or else of the first extreme. Second: its value.
    TR_REDUCE_ARGMAX,
    TR_REDUCE_ARGMIN,
    // Of floats: the sum of squared deviations over max(length - correction, 0), or its root.
    // Second: the mean. An infinity in the line makes both NaN.
    TR_REDUCE_VARIANCE,
    TR_REDUCE_DEVIATION,
    // Of floats: the sum of in * ((other - center) * scale). Second: the sum of in.
    TR_REDUCE_DOT,
} tr_reduction;

// Either output may be absent. A dot has all the operands after IN, with IN's shape.
enum {
    TR_REDUCED_OUT,
    TR_REDUCED_SECOND,
    TR_REDUCED_IN,
    TR_REDUCED_OTHER,
    TR_REDUCED_CENTER,
    TR_REDUCED_SCALE,
    TR_REDUCED_OPERANDS,
};

typedef struct {
    tr_reduction reduction;
    unsigned axes;
    tr_dtype dtype;
    union {
        double order;      // of a norm
        double correction; // of a variance or deviation
    };
} tr_reduce_params;

// Empty lines give 0 for sums, norms and "any", 1 for products and "all", -inf for LOG_SUM_EXP and
// NaN for means and variances. They have no other extreme, so the caller refuses those.
tr_status tr_reduce(tr_plan *p, const tr_view *out, const tr_view *in, tr_reduce_params reduce);
// The same, with the reduction's second output. Either may be NULL.
tr_status tr_reduce_pair(tr_plan *p, const tr_view *out, const tr_view *second, const tr_view *in,
                         tr_reduce_params reduce);

// The inputs may have different float dtypes, and expand to in's shape. center and scale may be
// NULL, and are fastest in f32.
typedef struct {
    const tr_view *in, *other, *center, *scale;
} tr_dot_terms;

// TR_REDUCE_DOT in one pass. Either output may be NULL.
tr_status tr_reduce_dot(tr_plan *p, const tr_view *out, const tr_view *sum_of_in,
                        tr_dot_terms terms, unsigned axes);

static inline bool tr_finds_place(tr_reduction reduction)
{
    return reduction == TR_REDUCE_ARGMAX || reduction == TR_REDUCE_ARGMIN;
}

static inline bool tr_finds_smallest(tr_reduction reduction)
{
    return reduction == TR_REDUCE_MIN || reduction == TR_REDUCE_ARGMIN ||
           reduction == TR_REDUCE_RANGE;
}

static inline bool tr_finds_extreme(tr_reduction reduction)
{
    return reduction == TR_REDUCE_MAX || reduction == TR_REDUCE_ARGMAX ||
           tr_finds_smallest(reduction);
}

// A block is a group of lines. If there are few groups the nest gets a last loop, which counts the
// pieces of a line and moves no operand; its tile depends on the shape alone.
typedef enum { TR_REDUCE_WHOLE_LINES, TR_REDUCE_SPLIT_LINES } tr_reduce_variant;

tr_line_spec tr_reduce_line_spec(const tr_step *step);

// The scratch is this many arrays of tr_line_values_bytes, and then buffers of tr_piece_bytes.
enum { TR_REDUCE_ARRAYS = 6, TR_REDUCE_BUFFERS = 5 };
