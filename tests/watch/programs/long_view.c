// error [out-of-bounds] aclnnMul: self needs bytes [4, 20)
#include "program.h"

static void play(bool is_fixed)
{
    aclTensor *shifted = view_of(x.data, COUNT, 1, is_fixed ? 0 : 1);
    square(shifted, y.tensor, stream); // mistake
    OK(aclDestroyTensor(shifted));
}
