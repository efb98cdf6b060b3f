// Locate: out[i] = base[i] + index[i] * stride. A run of these turns indices into several axes into
// one index for a gather or a scatter, each checked against its own axis.
//
// Operands: out (i64), base (i64) and index (i32 or i64), of one shape; base may be out itself. An
// index outside [0, limit) raises a fault. Both that and a base of TR_NOWHERE give TR_NOWHERE.
#pragma once

#include "plan/steps/gather.h"

enum { TR_NOWHERE = -1 };

// The parameters are those of a gather. No result from valid indices may be negative.
tr_status tr_locate(tr_plan *p, const tr_view *out, const tr_view *base, const tr_view *index,
                    tr_gather_params axis);

// A block covers at most the last two loops.
