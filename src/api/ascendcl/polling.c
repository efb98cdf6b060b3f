// torch-npu starts a thread for each device that polls with a sleep of 1 µs. With Linux's usual
// timer slack of 50 µs, that takes a fifth of a processor, which here is a fifth of a device. It
// starts the thread between making its first two streams on the device, and a new thread inherits
// the slack of its parent, so we raise the slack for just that time.
#include "api/ascendcl/calls.h"

#include <dlfcn.h>
#include <sys/prctl.h>

enum { POLLING_SLACK_NANOSECONDS = 2000000 };

static bool is_torch_npu_loaded(void)
{
    void *library = dlopen("libtorch_npu.so", RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        dlclose(library);
    return library != NULL;
}

void tr_calm_polling(int device)
{
    static atomic_bool has_stream[TR_MAX_DEVICES];
    static _Thread_local int usual_slack; // not 0 while this thread's is raised
    if (usual_slack) {
        prctl(PR_SET_TIMERSLACK, (unsigned long)usual_slack);
        usual_slack = 0;
    } else if (!atomic_exchange(&has_stream[device], true) && is_torch_npu_loaded()) {
        usual_slack = prctl(PR_GET_TIMERSLACK);
        prctl(PR_SET_TIMERSLACK, (unsigned long)POLLING_SLACK_NANOSECONDS);
    }
}
