// error [workspace] aclnnMul: workspace is too close to the end
#include "program.h"

static void play(bool is_fixed)
{
    uint64_t needed;
    aclOpExecutor *executor;
    OK(aclnnMulGetWorkspaceSize(x.tensor, x.tensor, y.tensor, &needed, &executor));
    void *given = (char *)workspace + workspace_room - needed + !is_fixed;
    OK(aclnnMul(given, needed, executor, stream)); // mistake
}
