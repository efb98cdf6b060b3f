// A step's tiling as people and scripts see it.
#pragma once

#include "plan/step.h"
#include "toprope/explain.h"

toprope_step tr_summarise(const tr_step *step, int cores);
