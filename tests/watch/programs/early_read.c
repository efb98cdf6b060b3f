// error [unsynchronised] host code: touches byte 12 of pinned memory
#include "program.h"

static void play(bool is_fixed)
{
    float *host;
    OK(aclrtMallocHost((void **)&host, BYTES));
    OK(aclrtMemcpyAsync(host, BYTES, x.data, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    if (is_fixed)
        OK(aclrtSynchronizeStream(stream));
    printf("%g\n", host[COUNT - 1]); // mistake
    OK(aclrtSynchronizeStream(stream));
    OK(aclrtFreeHost(host));
}
