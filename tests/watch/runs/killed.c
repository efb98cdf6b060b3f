// A program that gets no chance to tidy up.
#include "../programs/program.h"

#include <signal.h>

static void play(bool is_fixed)
{
    (void)is_fixed;
    for (int i = 0; i < 500; i++)
        OK(square(x.tensor, y.tensor, stream));
    OK(aclrtSynchronizeStream(stream));
    raise(SIGKILL);
}
