// error [use-after-free] aclnnMul: out is in memory that was freed
#include "program.h"

static void play(bool is_fixed)
{
    vector old = new_vector();
    OK(aclrtFree(old.data));
    vector fresh = new_vector();
    square(x.tensor, is_fixed ? fresh.tensor : old.tensor, stream); // mistake
    OK(aclrtSynchronizeStream(stream));
    OK(aclDestroyTensor(old.tensor));
    free_vector(fresh);
}
