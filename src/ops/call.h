// An operator called by name: tensors by position and other arguments by name, with the table's
// defaults. Single operators, graphs and shape inference all reach tr_plan_op through here.
//
//     tr_begin_call; fill call.input and call.output; tr_plan_call
#pragma once

#include "ops/schema.h"
#include "toprope/types.h"

enum { TR_MAX_CALL_INPUTS = 128, TR_MAX_CALL_OUTPUTS = 16, TR_MAX_ATTRS = 256 };

typedef struct {
    const tr_op *op;
    int inputs, outputs;
    int list_length;          // of each of the operator's tensor lists, if it has any
    int first[TR_MAX_PARAMS]; // a tensor parameter's first place among the inputs or the outputs
    const tr_param *input_param[TR_MAX_CALL_INPUTS], *output_param[TR_MAX_CALL_OUTPUTS];
    aclTensor input[TR_MAX_CALL_INPUTS], output[TR_MAX_CALL_OUTPUTS];
} tr_call;

// tr_find_op that reports a null or unknown name as a fault of `who`.
tr_status tr_require_op(const char *name, const char *who, const tr_op **op);

static inline bool tr_is_input(tr_param_kind kind)
{
    return kind <= TR_PARAM_LIST && kind != TR_PARAM_OUT;
}

// Without those that are not implemented, which must be left out.
int tr_output_count(const tr_op *op);

// Says which parameter each tensor is for. Refuses too many, and too few for the required ones.
tr_status tr_begin_call(tr_call *call, const tr_op *op, int inputs, int outputs);

// As tr_plan_op. An attribute whose name begins with '_' is a framework's hint, and is ignored.
tr_status tr_plan_call(tr_plan *p, const tr_call *call, const toprope_attr *attr, int attrs);

// Refuses an array of attributes that cannot be read.
tr_status tr_check_attrs(const toprope_attr *attr, int attrs, const char *who);
// Copies an attribute, with all that it points to in tr_attr_bytes of aligned `memory`.
toprope_attr tr_copy_attr(const toprope_attr *attr, void *memory);
size_t tr_attr_bytes(const toprope_attr *attr);
