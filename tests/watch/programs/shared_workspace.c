// error [race] aclnnMul: workspace is written while aclnnMul may still be writing it as workspace
#include "program.h"

static void play(bool is_fixed)
{
    aclrtStream other;
    OK(aclrtCreateStream(&other));
    OK(square(x.tensor, y.tensor, stream));
    OK(square_in(x.tensor, z.tensor, other, is_fixed ? spare_workspace() : workspace)); // mistake
    OK(aclrtSynchronizeStream(other));
    OK(aclrtDestroyStream(other));
}
