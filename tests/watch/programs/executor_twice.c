// error [used-executor] aclnnMul: executor is used up
#include "program.h"

static void play(bool is_fixed)
{
    uint64_t needed;
    aclOpExecutor *executor;
    aclOpExecutor *next;
    OK(aclnnMulGetWorkspaceSize(x.tensor, x.tensor, y.tensor, &needed, &executor));
    if (is_fixed)
        OK(aclSetAclOpExecutorRepeatable(executor));
    OK(aclnnMul(workspace, needed, executor, stream));
    // Without the checker, this one would take the first one's address.
    OK(aclnnMulGetWorkspaceSize(x.tensor, x.tensor, z.tensor, &needed, &next));
    aclnnMul(workspace, needed, executor, stream); // mistake
    OK(aclDestroyAclOpExecutor(next));
    if (is_fixed)
        OK(aclDestroyAclOpExecutor(executor));
}
