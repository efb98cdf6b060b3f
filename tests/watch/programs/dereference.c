// error [host-access] host code: touches byte 12 of device memory
#include "program.h"

static void play(bool is_fixed)
{
    if (is_fixed)
        print_last(x);
    else
        printf("%g\n", x.data[COUNT - 1]); // mistake
}
