// warning [unpinned-copy] aclrtMemcpyAsync: dst is not from aclrtMallocHost
#include "program.h"

static void play(bool is_fixed)
{
    float ordinary[COUNT];
    float *pinned;
    OK(aclrtMallocHost((void **)&pinned, BYTES));
    float *host = is_fixed ? pinned : ordinary;
    OK(aclrtMemcpyAsync(host, BYTES, x.data, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream)); // mistake
    OK(aclrtSynchronizeStream(stream));
    printf("%g\n", host[COUNT - 1]);
    OK(aclrtFreeHost(pinned));
}
