// error [unsynchronised] aclrtEventElapsedTime: endEvent may not have been reached
#include "program.h"

static void play(bool is_fixed)
{
    aclrtEvent start;
    aclrtEvent end;
    float milliseconds;
    OK(aclrtCreateEvent(&start));
    OK(aclrtCreateEvent(&end));
    OK(aclrtRecordEvent(start, stream));
    OK(square(x.tensor, y.tensor, stream));
    OK(aclrtRecordEvent(end, stream));
    if (is_fixed)
        OK(aclrtSynchronizeEvent(end));
    OK(aclrtEventElapsedTime(&milliseconds, start, end)); // mistake
    OK(aclrtDestroyEvent(start));
    OK(aclrtDestroyEvent(end));
}
