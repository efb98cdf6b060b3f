// Pad grad: each element of out is the sum of those of `in` that a pad step would copy from it.
//
// Operands: out and in, of one float dtype; `in` has the padded shape, and is not empty. The
// parameters are the pad step's, with a mode that reflects or replicates. The sums are rounded to
// the dtype once.
#pragma once

#include "plan/steps/pad.h"

tr_status tr_pad_grad(tr_plan *p, const tr_view *out, const tr_view *in, const tr_pad_params *pad);

// The nest is as the pad step's. The scratch is two equal buffers: a block's sums, and a stage.
