// error [never-written] aclrtMemcpy: src is read
#include "program.h"

static void play(bool is_fixed)
{
    OK(square(x.tensor, is_fixed ? y.tensor : z.tensor, stream));
    OK(aclrtSynchronizeStream(stream));
    print_last(y); // mistake
}
