// Two leaks whose stacks differ only far from the allocation.
#include "../programs/program.h"

static void leak(int depth)
{
    void *block;
    if (depth)
        leak(depth - 1);
    else
        OK(aclrtMalloc(&block, BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
}

static void known_leak(void)
{
    leak(5);
}

static void new_leak(void)
{
    leak(5);
}

static void play(bool is_fixed)
{
    (void)is_fixed;
    known_leak();
    new_leak();
}
