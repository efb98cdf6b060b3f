// Resizing: interpolation and adaptive pooling over the last axes, and their gradients.
#pragma once

#include "ops/separable.h"

typedef struct {
    tr_taps_rule rule;
    int axes;
    tr_ints size;
    bool aligns_corners;
    double
        scale[TR_MOST_SLIDING_AXES]; // the factor of growth; unless positive, that of the extents
} tr_upsampling;

// For a scale that has been narrowed to a float: the number of up to four decimals that it came
// from, if any. The backward operators get that number, and must pick the same samples.
double tr_widen_scale(double scale);

tr_status tr_plan_upsample(tr_plan *p, const tr_view *x, const tr_upsampling *how, tr_view *out);
// `shape` is the whole shape of the forward input.
tr_status tr_plan_upsample_backward(tr_plan *p, const tr_view *gradient, tr_ints shape,
                                    const tr_upsampling *how, tr_view *out);

tr_status tr_plan_adaptive_average(tr_plan *p, const tr_view *x, int axes, tr_ints size,
                                   tr_view *out);
tr_status tr_plan_adaptive_average_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                            int axes, tr_view *out);
tr_status tr_plan_adaptive_max(tr_plan *p, const tr_view *x, int axes, tr_ints size, tr_view *out,
                               tr_view *indices);
