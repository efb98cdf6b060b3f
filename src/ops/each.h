// Rows with `foreach = yes`: an operator that is applied to each member of its lists.
#pragma once

#include "ops/schema.h"

// Refuses lists of different lengths, then runs op->plan once for each member. In its `arg` a list
// is replaced by that member, and two integers follow the parameters: its index and the length.
tr_status tr_plan_each(tr_plan *p, const tr_op *op, const tr_arg *arg);
