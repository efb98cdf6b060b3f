// error [unsynchronised] aclrtMemcpy: src is read while aclnnMul may still be writing
#include "program.h"

static void play(bool is_fixed)
{
    OK(square(x.tensor, y.tensor, stream));
    if (is_fixed)
        OK(aclrtSynchronizeStream(stream));
    print_last(y); // mistake
}
