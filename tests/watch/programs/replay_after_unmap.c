// error [out-of-bounds] aclmdlRIExecuteAsync: aclrtMemsetAsync at 0x
#include "program.h"

static void play(bool is_fixed)
{
    const size_t chunk = 2 << 20;
    aclrtPhysicalMemProp properties = {.location.type = ACL_MEM_LOCATION_TYPE_DEVICE};
    aclrtDrvMemHandle physical;
    aclmdlRI model;
    void *range;
    OK(aclrtReserveMemAddress(&range, chunk, 0, NULL, 0));
    OK(aclrtMallocPhysical(&physical, chunk, &properties, 0));
    OK(aclrtMapMem(range, chunk, 0, physical, 0));
    OK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    OK(aclrtMemsetAsync(range, chunk, 0, chunk, stream));
    OK(aclmdlRICaptureEnd(stream, &model));
    if (!is_fixed)
        OK(aclrtUnmapMem(range));
    aclmdlRIExecuteAsync(model, stream); // mistake
    OK(aclrtSynchronizeStream(stream));
    if (is_fixed)
        OK(aclrtUnmapMem(range));
    OK(aclmdlRIDestroy(model));
    OK(aclrtFreePhysical(physical));
    OK(aclrtReleaseMemAddress(range));
}
