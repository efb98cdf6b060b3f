// error [leak] aclrtCreateStream: an aclrtStream was never destroyed
#include "program.h"

static void play(bool is_fixed)
{
    aclrtStream other;
    OK(aclrtCreateStream(&other)); // mistake
    if (is_fixed)
        OK(aclrtDestroyStream(other));
}
