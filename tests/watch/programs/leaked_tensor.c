// error [leak] aclCreateTensor: an aclTensor was never destroyed
#include "program.h"

static void play(bool is_fixed)
{
    aclTensor *view = view_of(x.data, COUNT, 1, 0); // mistake
    if (is_fixed)
        OK(aclDestroyTensor(view));
}
