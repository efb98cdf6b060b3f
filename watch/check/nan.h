// --check=nan: operators whose outputs are less finite than their inputs.
#pragma once

#include "check/uses.h"

// Before the plan's work is queued, and after it has run.
void tr_judge_inputs(tr_queue *queue, tr_use *use, const tr_plan *p);
void tr_judge_outputs(const tr_use *use);
