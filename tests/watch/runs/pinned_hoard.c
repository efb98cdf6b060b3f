// Takes pinned blocks until the checker can map no more, and exits with none to spare.
#include "../programs/program.h"

static void play(bool is_fixed)
{
    (void)is_fixed;
    void *block;
    for (int i = 0; i < 30000 && aclrtMallocHost(&block, BYTES) == ACL_SUCCESS; i++)
        continue;
    exit(0);
}
