// error [use-after-free] aclnnMul: out is in memory that was freed
#include "program.h"

static void play(bool is_fixed)
{
    vector result = new_vector();
    aclmdlRI model;
    OK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    OK(square(x.tensor, result.tensor, stream));
    OK(aclmdlRICaptureEnd(stream, &model));
    if (!is_fixed)
        free_vector(result);
    OK(aclmdlRIExecuteAsync(model, stream)); // mistake
    OK(aclrtSynchronizeStream(stream));
    OK(aclmdlRIDestroy(model));
    if (is_fixed)
        free_vector(result);
}
