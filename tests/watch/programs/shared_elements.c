// error [race] aclnnMul: out f32[2] is written while aclnnMul may still be writing it as out
#include "program.h"

static void play(bool is_fixed)
{
    aclrtStream other;
    OK(aclrtCreateStream(&other));
    aclTensor *in = view_of(x.data, 2, 1, 0);
    aclTensor *evens = view_of(y.data, 2, 2, 0);
    aclTensor *rest = is_fixed ? view_of(y.data, 2, 2, 1) : view_of(y.data, 2, 1, 1);
    OK(square(in, evens, stream));
    OK(square(in, rest, other)); // mistake
    OK(aclDestroyTensor(in));
    OK(aclDestroyTensor(evens));
    OK(aclDestroyTensor(rest));
    OK(aclrtDestroyStream(other));
}
