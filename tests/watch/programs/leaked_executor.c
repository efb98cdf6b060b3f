// error [leak] aclnnMul: an aclOpExecutor was never run or destroyed
#include "program.h"

static void play(bool is_fixed)
{
    uint64_t needed;
    aclOpExecutor *executor;
    OK(aclnnMulGetWorkspaceSize(x.tensor, x.tensor, y.tensor, &needed, &executor)); // mistake
    if (is_fixed)
        OK(aclDestroyAclOpExecutor(executor));
}
