// error [never-written] aclnnMul: self f32[4] is read, but byte 12 of its allocation
#include "program.h"

static void play(bool is_fixed)
{
    OK(aclrtMemset(y.data, BYTES, 0, is_fixed ? BYTES : BYTES - sizeof(float)));
    OK(square(y.tensor, z.tensor, stream)); // mistake
}
