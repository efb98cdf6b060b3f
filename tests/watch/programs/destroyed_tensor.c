// error [destroyed-handle] aclnnMul: self is an aclTensor that was destroyed
#include "program.h"

static void play(bool is_fixed)
{
    aclTensor *old = view_of(x.data, COUNT, 1, 0);
    OK(aclDestroyTensor(old));
    aclTensor *fresh = view_of(x.data, COUNT, 1, 0);
    square(is_fixed ? fresh : old, y.tensor, stream); // mistake
    OK(aclDestroyTensor(fresh));
}
