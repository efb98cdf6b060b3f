// The two phases of every aclnn operator.
#pragma once

#include "ops/schema.h"
#include "plan/counted.h"

tr_status tr_prepare(const tr_op *op, const tr_value *value, uint64_t *workspace_size,
                     aclOpExecutor **executor);
tr_status tr_execute(void *workspace, uint64_t workspace_size, aclOpExecutor *executor,
                     aclrtStream stream, const tr_op *op);

struct aclOpExecutor {
    const tr_op *op;
    bool is_repeatable;
    tr_plan plan;
    struct {
        aclTensor *tensor;
        unsigned serial;               // tells it from a later descriptor at its address
    } counted[TR_MAX_COUNTED_OUTPUTS]; // the client's descriptors of those outputs of the plan
};

// The rest are for live executors.
void tr_destroy_executor(aclOpExecutor *executor);

// Which tensor arguments an index counts. One that is changed in place is both an input and an
// output.
typedef enum { TR_ALL_TENSORS, TR_INPUT_TENSORS, TR_OUTPUT_TENSORS } tr_tensor_group;

// Gives the group's tensor `index` a new storage address for later launches. `member` points to a
// position if that argument is a list, and is NULL otherwise.
tr_status tr_rebind(aclOpExecutor *executor, tr_tensor_group group, size_t index,
                    const size_t *member, void *data, const char *who);
