// Makes a failing case smaller by lowering the choices that drew it. The sampler runs again on
// each attempt, so every attempt is as legal as the first.
#pragma once

#include "draw/draw.h"
#include "judge/judge.h"

// `result` is the recipe's. Both become those of the smallest case found that fails for the same
// cause. Ends early on an interrupt.
void tr_shrink(const tr_settings *settings, tr_recipe *recipe, tr_result *result);
