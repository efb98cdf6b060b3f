// error [leak] aclrtMalloc: 100 bytes were never freed
#include "program.h"

static void play(bool is_fixed)
{
    for (int i = 0; i < 3; i++) {
        void *data;
        OK(aclrtMalloc(&data, 100, ACL_MEM_MALLOC_HUGE_FIRST)); // mistake
        if (is_fixed)
            OK(aclrtFree(data));
    }
}
