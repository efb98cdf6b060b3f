// error [buffer-changed] aclrtMemcpyAsync: src was changed on the host
#include "program.h"

static void play(bool is_fixed)
{
    float *host;
    OK(aclrtMallocHost((void **)&host, BYTES));
    memset(host, 0, BYTES);
    OK(aclrtMemcpyAsync(y.data, BYTES, host, BYTES, ACL_MEMCPY_HOST_TO_DEVICE, stream)); // mistake
    if (is_fixed)
        OK(aclrtSynchronizeStream(stream));
    host[1] = 5;
    OK(aclrtSynchronizeStream(stream));
    OK(aclrtFreeHost(host));
}
