// More live blocks than Linux allows a process mappings.
#include "../programs/program.h"

static void play(bool is_fixed)
{
    (void)is_fixed;
    enum { BLOCKS = 70000 };
    static void *block[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        OK(aclrtMalloc(&block[i], BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    for (int i = 0; i < BLOCKS; i++)
        OK(aclrtFree(block[i]));
}
