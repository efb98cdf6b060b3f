// error [unsynchronised] host code: touches byte 12 of pinned memory
#include "program.h"

// Two buffers share a page, and the event is that of the first.
static void play(bool is_fixed)
{
    float *host;
    aclrtEvent event;
    OK(aclrtMallocHost((void **)&host, 2 * (size_t)BYTES));
    OK(aclrtCreateEvent(&event));
    OK(aclrtMemcpyAsync(host + COUNT, BYTES, x.data, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    OK(aclrtRecordEvent(event, stream));
    OK(aclrtMemcpyAsync(host, BYTES, x.data, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    if (is_fixed)
        OK(aclrtRecordEvent(event, stream));
    OK(aclrtSynchronizeEvent(event));
    printf("%g\n", host[COUNT - 1]); // mistake
    OK(aclrtSynchronizeStream(stream));
    OK(aclrtDestroyEvent(event));
    OK(aclrtFreeHost(host));
}
