// Checks and shape rules that planning functions share. Each reports its own refusal.
#pragma once

#include "ops/schema.h"

// The rank of an output whose shape tr_output has yet to infer.
enum { TR_INFERRED = -1 };

typedef enum {
    TR_OUT_EXACT = 0,
    TR_OUT_CASTS = 1,     // out's dtype may be any of the result's class or a higher one
    TR_OUT_ANY_DTYPE = 2, // the result's dtype is only what an inferred output gets
    TR_OUT_ANY_ONES = 4,  // axes of extent 1 may be missing or added
} tr_output_rule;

// Declares that `out` receives a result with the shape and dtype of `result`: checks them, or gives
// them to an inferred output. Afterwards out has exactly that shape; [] and [1] are always taken
// for each other. Call it before any other use of `out`. `rules` is a set of tr_output_rule.
tr_status tr_output(tr_plan *p, tr_view *out, const tr_view *result, unsigned rules);

// Refuses a view that overlaps itself.
tr_status tr_check_writable(tr_plan *p, const tr_view *view);
tr_status tr_check_same_dtype(tr_plan *p, const tr_view *a, const tr_view *b);
tr_status tr_check_same_shape(tr_plan *p, const tr_view *a, const tr_view *b);
tr_status tr_check_one_element(tr_plan *p, const tr_view *view);
// Refuses a rank outside [least, most].
tr_status tr_check_rank(tr_plan *p, const tr_view *view, int least, int most);
// These refuse an input that lacks the shape, or does not broadcast to it.
tr_status tr_check_shape(tr_plan *p, const tr_view *view, const tr_view *shape);
tr_status tr_check_expands(tr_plan *p, const tr_view *view, const tr_view *shape);
// Refuses an output whose dtype is not the one that an attribute names. An inferred one gets it.
tr_status tr_check_dtype_attribute(tr_plan *p, tr_dtype dtype, tr_view *out);

// Turns `dim`, which may count from the end, into an axis of `view`. As in PyTorch, a scalar has
// the axes of a vector.
tr_status tr_axis_of(tr_plan *p, const tr_view *view, int64_t dim, int *axis);
// The view itself, or a vector of one element if it is a scalar.
tr_view tr_at_least_1d(const tr_view *view);

// The broadcast shape of the views and their promoted dtype, as torch.result_type: a rank-0 tensor
// or a number counts only if it is of a higher class than the other operands.
tr_status tr_broadcast(tr_plan *p, const tr_view *const views[], int count, tr_view *result);

// The real (0) or imaginary (1) parts. A real view is its own real part.
tr_view tr_complex_part(const tr_view *view, int part);
// The same elements as unsigned integers of their size, to be moved but not computed with.
tr_view tr_as_bits(const tr_view *view);
