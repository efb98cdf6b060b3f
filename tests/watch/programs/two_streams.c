// error [race] aclnnMul: self f32[4] is read while aclnnMul may still be writing it as out
#include "program.h"

static void play(bool is_fixed)
{
    aclrtStream middle;
    aclrtStream last;
    aclrtEvent event;
    OK(aclrtCreateStream(&middle));
    OK(aclrtCreateStream(&last));
    OK(aclrtCreateEvent(&event));
    OK(square(x.tensor, y.tensor, stream));
    OK(aclrtRecordEvent(event, stream));
    if (is_fixed)
        OK(aclrtStreamWaitEvent(middle, event));
    OK(aclrtRecordEvent(event, middle));
    OK(aclrtStreamWaitEvent(last, event));
    OK(square(y.tensor, z.tensor, last)); // mistake
    OK(aclrtSynchronizeStream(last));
    print_last(z);
    OK(aclrtDestroyEvent(event));
    OK(aclrtDestroyStream(middle));
    OK(aclrtDestroyStream(last));
}
