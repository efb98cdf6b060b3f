// Threads that share a stream, while another forks.
#include "../programs/program.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 200, LENGTH = 1 << 17, FORKS = 100 };

static void *work(void *unused)
{
    const size_t bytes = LENGTH * sizeof(float);
    for (int round = 0; round < ROUNDS; round++) {
        void *data;
        OK(aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
        aclTensor *tensor = view_of(data, LENGTH, 1, 0);
        OK(aclrtMemsetAsync(data, bytes, 0, bytes, stream));
        OK(square(tensor, tensor, stream));
        OK(aclrtSynchronizeStream(stream));
        free_vector((vector){data, tensor});
    }
    return unused;
}

static void play(bool is_fixed)
{
    (void)is_fixed;
    pthread_t thread[THREADS];
    alarm(300); // ends a deadlock
    for (int i = 0; i < THREADS; i++)
        pthread_create(&thread[i], NULL, work, NULL);
    for (int i = 0; i < FORKS; i++) {
        if (fork() == 0)
            _exit(0);
        wait(NULL);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(thread[i], NULL);
}
