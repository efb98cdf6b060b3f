// error [use-after-free] aclrtFree: devPtr is freed while aclnnMul may still use it
#include "program.h"

static void play(bool is_fixed)
{
    vector result = new_vector();
    OK(square(x.tensor, result.tensor, stream));
    if (is_fixed)
        OK(aclrtSynchronizeStream(stream));
    free_vector(result); // mistake
}
