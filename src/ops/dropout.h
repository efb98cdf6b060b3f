// Dropout, and the randomised leaky ReLU. A mask is a vector of u8 with a bit for each element, set
// if it is kept; an inferred one is padded to a multiple of 128 bits.
#pragma once

#include "ops/random.h"

// `prob` is the probability of dropping an element. Every bit of the mask is drawn.
tr_status tr_plan_dropout_mask(tr_plan *p, tr_ints shape, double prob,
                               const tr_generator *generator, tr_view *mask);
tr_status tr_plan_masked_dropout(tr_plan *p, const tr_view *self, const tr_view *mask, double prob,
                                 tr_view *out);
tr_status tr_plan_dropout(tr_plan *p, const tr_view *self, double prob,
                          const tr_generator *generator, tr_view *out, tr_view *mask);

// The slopes are drawn from [lower, upper) and kept in noise if it trains, and else are the middle.
tr_status tr_plan_rrelu(tr_plan *p, const tr_view *self, tr_view *noise, double lower, double upper,
                        bool trains, const tr_generator *generator, tr_view *out);
