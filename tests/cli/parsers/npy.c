// .npy files. One that opens must be readable to its end.
#include "harness.h"

#include "case/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tr_npy npy;
    if (tr_npy_open(&npy, as_file(data, size)) != TR_OK)
        return 0;
    void *dense = tr_zeroed((size_t)npy.count, (size_t)tr_dtype_size(npy.dtype));
    if (tr_npy_read(&npy, dense) != TR_OK)
        abort();
    free(dense);
    tr_npy_close(&npy);
    return 0;
}
