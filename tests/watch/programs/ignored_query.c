// error [unsynchronised] aclrtMemcpy: src is read
#include "program.h"

static void play(bool is_fixed)
{
    aclrtStreamStatus status;
    OK(square(x.tensor, y.tensor, stream));
    do
        OK(aclrtStreamQuery(stream, &status));
    while (is_fixed && status != ACL_STREAM_STATUS_COMPLETE);
    print_last(y); // mistake
}
