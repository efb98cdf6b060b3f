// error [double-free] aclrtReleaseMemAddress: virPtr was already freed
#include "program.h"

static void play(bool is_fixed)
{
    void *range;
    OK(aclrtReserveMemAddress(&range, BYTES, 0, NULL, 0));
    OK(aclrtReleaseMemAddress(range));
    if (!is_fixed)
        aclrtReleaseMemAddress(range); // mistake
}
