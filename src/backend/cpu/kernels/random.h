// What the files of the random step share.
#pragma once

#include "backend/cpu/kernel.h"
#include "plan/steps/random.h"

// Turns words into `count` draws of a float distribution, in place. It works on two whole vectors
// at a time, so the words must go on that far.
typedef void tr_shape_draws(const tr_random_params *random, char *words, int64_t count);
tr_shape_draws TR_KERNEL(shape_draws_f32), TR_KERNEL(shape_draws_f64);
