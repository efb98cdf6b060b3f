// What it costs to hand a job to the thread pool and wait for it, while its workers are spinning.
#include "backend/cpu/pool.h"
#include "core/host.h"

#include <stdio.h>

enum { ROUNDS = 20, CALLS = 2000, WORK_STEPS = 4000 };

static void count_steps(const void *steps, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    uint64_t state = 1;
    for (int64_t i = (end - begin) * *(const int *)steps; i > 0; i--) {
        state *= state;
        __asm__ volatile("" : "+r"(state));
    }
}

// The best round's nanoseconds for a job of one item a thread.
static double time_job(int threads, int steps)
{
    int64_t best = INT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t start = tr_nanoseconds();
        for (int call = 0; call < CALLS; call++)
            tr_parallel(threads, threads, 0, count_steps, &steps);
        best = tr_min64(best, tr_nanoseconds() - start);
    }
    return (double)best / CALLS;
}

int main(void)
{
    int threads = tr_pool_threads();
    double alone = time_job(1, WORK_STEPS);
    printf("%d threads: an empty job takes %.0f ns\n", threads, time_job(threads, 0));
    printf("%.0f ns of work on each takes %.0f ns more than on one\n", alone,
           time_job(threads, WORK_STEPS) - alone);
    return 0;
}
