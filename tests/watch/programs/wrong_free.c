// error [bad-free] aclrtFree: devPtr is 0x
#include "program.h"

static void play(bool is_fixed)
{
    void *host;
    OK(aclrtMallocHost(&host, BYTES));
    if (!is_fixed)
        aclrtFree(host); // mistake
    OK(aclrtFreeHost(host));
}
