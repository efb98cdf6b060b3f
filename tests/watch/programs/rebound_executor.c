// error [never-written] aclnnMul: self f32[4] is read
#include "program.h"

static void play(bool is_fixed)
{
    uint64_t needed;
    aclOpExecutor *executor;
    OK(aclnnMulGetWorkspaceSize(x.tensor, x.tensor, y.tensor, &needed, &executor));
    OK(aclSetAclOpExecutorRepeatable(executor));
    OK(aclnnMul(workspace, needed, executor, NULL));
    OK(aclSetInputTensorAddr(executor, 0, NULL, is_fixed ? y.data : z.data));
    OK(aclnnMul(workspace, needed, executor, NULL)); // mistake
    OK(aclrtSynchronizeStream(NULL));
    OK(aclDestroyAclOpExecutor(executor));
    print_last(y);
}
