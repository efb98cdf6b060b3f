// Optimiser steps on single tensors, and loss scaling.
#include "sample/sample.h"

static tr_shape draw_single(tr_sample *s)
{
    return tr_chance(s, 2) ? TR_SHAPE(1) : (tr_shape){0};
}

// The ranges keep each quotient of the step small, so that the states are its largest terms.
TR_SAMPLER(adam, .ulps = 16, .terms = TR_TERMS_LARGEST)
{
    tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
    if (tr_int_of(s, "amsgrad"))
        tr_set_present(s, "maxGradNorm", true);
    tr_set_shape(s, "var|m|v|grad|maxGradNorm", shape);
    if (tr_break_rule(s, "grad has another shape"))
        tr_set_shape(s, "grad", TR_SHAPE(tr_shape_count(shape) + 2));
    tr_set_range(s, "v|maxGradNorm", 1, 4);
    tr_set_range(s, "grad", -4, 4);
    const char *const factors[] = {"beta1Power", "beta2Power", "lr", "weightDecay",
                                   "beta1",      "beta2",      "eps"};
    bool are_tensors = !tr_has(s, "step");
    for (size_t i = 0; i < TR_COUNT_OF(factors); i++) {
        if (are_tensors) {
            tr_set_shape(s, factors[i], draw_single(s));
            tr_set_range(s, factors[i], 0.25, 0.75);
        } else {
            tr_set_real(s, factors[i], tr_draw_real(s, 0.25, 0.75));
        }
    }
    tr_set_shape(s, "step", draw_single(s));
    tr_set_range(s, "step", 0, 9);
}

TR_SAMPLER(scale_update, .ulps = 0)
{
    tr_set_shape(s, "scale|tracker|foundInf", draw_single(s));
    tr_set_range(s, "tracker", 0, 2);
    tr_set_values(s, "foundInf", (double[]){(double)tr_draw(s, 0, 1)}, 1);
    if (tr_chance(s, 3))
        tr_set_range(s, "scale", 30000, 60000);
    tr_set_real(s, "growthFactor", tr_draw_real(s, 1, 3));
    tr_set_real(s, "backoffFactor", tr_draw_real(s, 0.25, 1));
    tr_set_int(s, "growthInterval", tr_draw(s, 1, 3));
}
