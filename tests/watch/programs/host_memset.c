// error [copy-kind] aclrtMemset: dst is host memory
#include "program.h"

static void play(bool is_fixed)
{
    float host[COUNT];
    aclrtMemset(is_fixed ? y.data : host, BYTES, 0, BYTES); // mistake
}
