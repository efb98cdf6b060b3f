// A child of fork() that inherits waiting work, and writes to its copy of pinned memory.
#include "../programs/program.h"

#include <sys/wait.h>
#include <unistd.h>

static void play(bool is_fixed)
{
    (void)is_fixed;
    float *up;
    float *down;
    int gate[2];
    OK(aclrtMallocHost((void **)&up, BYTES));
    OK(aclrtMallocHost((void **)&down, BYTES));
    memset(up, 0, BYTES);
    OK(aclrtMemcpyAsync(y.data, BYTES, up, BYTES, ACL_MEMCPY_HOST_TO_DEVICE, stream));
    OK(aclrtMemcpyAsync(down, BYTES, x.data, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    OK(pipe(gate));
    pid_t child = fork();
    close(gate[child == 0]);
    if (child == 0) {
        OK(read(gate[0], &(char){0}, 1)); // until the parent closes its end
        up[1] = 9;
        exit(0);
    }
    OK(aclrtSynchronizeStream(stream));
    up[0] = down[0] = 7;
    close(gate[1]);
    waitpid(child, NULL, 0);
    printf("%g %g\n", down[0], up[1]);
    OK(aclrtFreeHost(up));
    OK(aclrtFreeHost(down));
}
