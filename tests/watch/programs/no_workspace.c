// error [workspace] aclnnMul: workspace is null
#include "program.h"

static void play(bool is_fixed)
{
    uint64_t needed;
    aclOpExecutor *executor;
    OK(aclnnMulGetWorkspaceSize(x.tensor, x.tensor, y.tensor, &needed, &executor));
    void *given = is_fixed ? workspace : NULL;
    OK(aclnnMul(given, needed, executor, stream)); // mistake
}
