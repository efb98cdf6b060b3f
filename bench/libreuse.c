// Repeats work that was planned once: a repeatable executor, and a captured stream.
#include "acl/acl.h"
#include "aclnn/acl_meta.h"

typedef aclnnStatus second_phase(void *, uint64_t, aclOpExecutor *, aclrtStream);

aclError bench_repeat_executor(second_phase *run, aclOpExecutor *executor, aclrtStream stream,
                               int64_t repeats)
{
    aclError status = ACL_SUCCESS;
    for (int64_t round = 0; round < repeats && status == ACL_SUCCESS; round++) {
        status = run(NULL, 0, executor, stream);
        if (status == ACL_SUCCESS)
            status = aclrtSynchronizeStream(stream);
    }
    return status;
}

aclError bench_repeat_replay(aclmdlRI model, aclrtStream stream, int64_t repeats)
{
    aclError status = ACL_SUCCESS;
    for (int64_t round = 0; round < repeats && status == ACL_SUCCESS; round++) {
        status = aclmdlRIExecuteAsync(model, stream);
        if (status == ACL_SUCCESS)
            status = aclrtSynchronizeStream(stream);
    }
    return status;
}
