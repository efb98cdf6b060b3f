// error [unsynchronised] host code: touches byte 12 of pinned memory
#include "program.h"

// The columns of a 2 x 2 matrix arrive one by one.
static void play(bool is_fixed)
{
    const size_t size = sizeof(float);
    float *host;
    OK(aclrtMallocHost((void **)&host, BYTES));
    for (int column = 0; column < 2; column++) {
        OK(aclrtSynchronizeStream(stream));
        OK(aclrtMemcpy2dAsync(host + column, 2 * size, x.data + column, 2 * size, size, 2,
                              ACL_MEMCPY_DEVICE_TO_HOST, stream));
    }
    printf("%g\n", host[is_fixed ? 2 : 3]); // mistake
    OK(aclrtSynchronizeStream(stream));
    OK(aclrtFreeHost(host));
}
