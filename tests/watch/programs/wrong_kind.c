// error [copy-kind] aclrtMemcpy: src is device memory, but the call takes it for host
#include "program.h"

static void play(bool is_fixed)
{
    aclrtMemcpyKind kind = is_fixed ? ACL_MEMCPY_DEVICE_TO_DEVICE : ACL_MEMCPY_HOST_TO_DEVICE;
    OK(aclrtMemcpy(y.data, BYTES, x.data, BYTES, kind)); // mistake
}
