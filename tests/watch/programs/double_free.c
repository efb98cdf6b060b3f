// error [double-free] aclrtFree: devPtr was already freed
#include "program.h"

static void play(bool is_fixed)
{
    vector v = new_vector();
    free_vector(v);
    if (!is_fixed)
        aclrtFree(v.data); // mistake
}
