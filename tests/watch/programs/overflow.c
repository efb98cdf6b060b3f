// error [nan] aclnnMul: out f32[4] holds an infinity, though every input was finite
#include "program.h"

static void play(bool is_fixed)
{
    float host[COUNT] = {1, 2, is_fixed ? 1e9F : 1e30F, 4};
    OK(aclrtMemcpy(y.data, BYTES, host, BYTES, ACL_MEMCPY_HOST_TO_DEVICE));
    OK(square(y.tensor, y.tensor, stream)); // mistake
    OK(square(y.tensor, z.tensor, stream));
}
