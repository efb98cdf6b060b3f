// An operator called by name: tensors by position and other arguments by name, with the table's
// defaults. Single operators, graphs and shape inference all reach tr_plan_op through here.
//
//     tr_begin_call; fill call.input and call.output; tr_plan_call
#pragma once

#include "ops/attribute.h"

enum { TR_MAX_CALL_INPUTS = 128, TR_MAX_CALL_OUTPUTS = 16 };

typedef struct {
    const tr_op *op;
    int inputs, outputs;
    int list_length[2];       // of each list among the inputs, and among the outputs
    int first[TR_MAX_PARAMS]; // a tensor parameter's first place among the inputs or the outputs
    const tr_param *input_param[TR_MAX_CALL_INPUTS], *output_param[TR_MAX_CALL_OUTPUTS];
    aclTensor input[TR_MAX_CALL_INPUTS], output[TR_MAX_CALL_OUTPUTS];
} tr_call;

// tr_find_op that reports a null or unknown name as a fault of `who`.
tr_status tr_require_op(const char *name, const char *who, const tr_op **op);

static inline bool tr_is_input(tr_param_kind kind)
{
    return !tr_is_attribute(kind) && tr_member_kind(kind) != TR_PARAM_OUT;
}

// A list counts as one. Outputs that are not implemented have their places, but must be absent.
int tr_output_count(const tr_op *op);
bool tr_gives_output(const tr_op *op, int place);

// Says which parameter each tensor is for. Refuses too many, and too few for the required ones.
tr_status tr_begin_call(tr_call *call, const tr_op *op, int inputs, int outputs);

// As tr_plan_op. An attribute whose name begins with '_' is a framework's hint, and is ignored.
tr_status tr_plan_call(tr_plan *p, const tr_call *call, const toprope_attr *attr, int attrs);
