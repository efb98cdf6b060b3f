#include "support/testing.h"

#include "backend/cpu/cpu.h"

void assert_ok_at(aclError status, const char *call, const char *file, int line)
{
    if (status != ACL_SUCCESS)
        fail_msg("%s:%d: %s gave %d: %s", file, line, call, status, aclGetRecentErrMsg());
}

aclError finish_op(second_phase *op, aclOpExecutor *executor, aclrtStream stream)
{
    TR_TRY(op(NULL, 0, executor, stream));
    return aclrtSynchronizeStream(stream);
}

int open_device(void **state)
{
    (void)state;
    TR_TRY(aclInit(NULL));
    return aclrtSetDevice(0);
}

int close_device(void **state)
{
    (void)state;
    TR_TRY(aclrtResetDevice(0));
    return aclFinalize();
}

bool use_cpu_variant(int variant)
{
    const char *isa = tr_cpu_isa_name(variant / 2);
    if (!isa)
        return false;
    assert_ok(tr_cpu_use_isa(isa));
    tr_cpu_assume_cache(variant % 2 ? 0 : INT64_MAX);
    return true;
}
