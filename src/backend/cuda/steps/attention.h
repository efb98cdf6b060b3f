// What attention shares with its gradient.
#pragma once

#include "backend/cuda/call.h"
#include "backend/cuda/kernels/attention.h"
#include "plan/steps/attention.h"

// Fills in all but how the work is cut, from the attention step's operands.
tr_status tr_cuda_describe_attention(tr_cuda_call *call, tr_cuda_attention_args *a,
                                     const tr_attention_params *attention,
                                     const tr_cuda_tensor t[]);
