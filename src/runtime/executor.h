// The two phases of every aclnn operator.
#pragma once

#include "ops/schema.h"

tr_status tr_prepare(const tr_op *op, const tr_value *value, uint64_t *workspace_size,
                     aclOpExecutor **executor);
tr_status tr_execute(const tr_op *op, aclOpExecutor *executor, aclrtStream stream);
