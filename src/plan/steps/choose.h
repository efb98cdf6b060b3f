// Choose: turns fractions into categories, each as likely as its weight.
//
// Operands: out, i64 [rows, draws]; the weights, floats [rows, categories], with at least one
// category; and the fractions, f64 [rows, draws] in [0, 1). A fraction u chooses the first category
// whose running sum, taken in order in f64, exceeds u times the row's total.
//
// A row with a negative weight, or whose total is not finite and positive, is bad data. It gives 0.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

#include <float.h>

enum { TR_CHOOSE_OUT, TR_CHOOSE_WEIGHTS, TR_CHOOSE_FRACTIONS, TR_CHOOSE_OPERANDS };
enum { TR_MOST_CATEGORIES = 1 << 24 };

tr_status tr_choose_categories(tr_plan *p, const tr_view *out, const tr_view *weights,
                               const tr_view *fractions);

TR_INLINE bool tr_are_usable_weights(double least, double total)
{
    return least >= 0 && total > 0 && total <= DBL_MAX;
}

// The nest is one loop over the rows, and a block is one row. The scratch is two arrays with eight
// bytes for each category.
