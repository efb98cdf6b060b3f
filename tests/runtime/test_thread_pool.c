#include "runtime/checks.h"

#include "backend/cpu/pool.h"

#include <fenv.h>
#include <sched.h>
#include <signal.h>

enum { THREADS = 5, MOST_ITEMS = 300 };

typedef struct {
    int *visits; // not atomic, so that ThreadSanitizer judges the pool's ordering
    size_t scratch_bytes;
    bool nests;
} job;

static void cover(int64_t items, int threads, size_t scratch_bytes, bool nests);

static void visit(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const job *j = context;
    assert_true(begin < end && (uintptr_t)scratch % 64 == 0);
    if (j->scratch_bytes)
        memset(scratch, j->nests, j->scratch_bytes);
    if (j->nests) {
        cover(7, THREADS, j->scratch_bytes, false);
        assert_true(!j->scratch_bytes || *(char *)scratch);
    }
    for (int64_t i = begin; i < end; i++)
        j->visits[i]++;
    if (begin % 7 == 0)
        sched_yield(); // lets workers in when there are few processors
}

static void cover(int64_t items, int threads, size_t scratch_bytes, bool nests)
{
    int visits[MOST_ITEMS + 1] = {0};
    assert_ok(
        tr_parallel(items, threads, scratch_bytes, visit, &(job){visits, scratch_bytes, nests}));
    for (int64_t i = 0; i <= MOST_ITEMS; i++)
        assert_int_equal(visits[i], i < items);
}

static void *cover_at_random(void *seeds)
{
    rng r = {atomic_fetch_add((atomic_uint *)seeds, 1)};
    for (int round = 0; round < 200; round++)
        cover(random_in(&r, 0, MOST_ITEMS), (int)random_in(&r, 1, THREADS + 1),
              random_in(&r, 0, 3) * round * 10, one_in(&r, 20));
    return NULL;
}

TEST(every_item_runs_once_for_one_caller_or_many)
{
    atomic_uint seeds = 1;
    cover_at_random(&seeds);
    on_threads(3, cover_at_random, &seeds);
}

static void add_range(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    _Atomic uint64_t *sums = (void *)context;
    sums[0] += end - begin;
    sums[1] += (uint64_t)end * end - (uint64_t)begin * begin; // telescopes if the ranges abut
}

TEST(vast_counts_are_covered)
{
    const int64_t counts[] = {((int64_t)THREADS << 24) - 4, ((int64_t)1 << 40) + 3, INT64_MAX};
    for (size_t i = 0; i < TR_COUNT_OF(counts); i++) {
        _Atomic uint64_t sums[2] = {0, 0};
        assert_ok(tr_parallel(counts[i], THREADS, 0, add_range, sums));
        assert_int_equal(sums[0], counts[i]);
        assert_int_equal(sums[1], (uint64_t)counts[i] * counts[i]);
    }
}

static pthread_barrier_t meeting;
static atomic_int rounding_up, deaf_to_signals;

// Returns only once THREADS threads are in it.
static void meet(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)context, (void)begin, (void)end, (void)scratch;
    volatile float tiny = 0x1p-30F;
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    deaf_to_signals += sigismember(&blocked, SIGINT);
    rounding_up += 1.0F + tiny > 1.0F;
    pthread_barrier_wait(&meeting);
}

static int64_t processor_nanoseconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * INT64_C(1000000000) + used.tv_nsec;
}

// Returns when the process has used almost no processor time for a while.
static void wait_until_idle(void)
{
    for (int tries = 0; tries < 200; tries++) {
        int64_t before = processor_nanoseconds();
        usleep(50000);
        if (processor_nanoseconds() - before < 1000000)
            return;
    }
    fail_msg("the workers never sleep");
}

TEST(workers_sleep_and_wake_with_the_callers_rounding_and_no_signals)
{
    pthread_barrier_init(&meeting, NULL, THREADS);
    for (int up = 1; up >= 0; up--) {
        wait_until_idle();
        rounding_up = deaf_to_signals = 0;
        fesetround(up ? FE_UPWARD : FE_TONEAREST);
        assert_ok(tr_parallel(THREADS, THREADS, 0, meet, NULL));
        assert_int_equal(rounding_up, up * THREADS);
        assert_int_equal(deaf_to_signals, THREADS - 1);
    }
}

TEST(impossible_scratch_runs_nothing)
{
    _Atomic uint64_t sums[2] = {0, 0};
    assert_refused(tr_parallel(9, THREADS, SIZE_MAX, add_range, sums), TR_NO_MEMORY, "scratch");
    assert_int_equal(sums[0], 0);
}

static int size_pool(__attribute__((unused)) void **state)
{
    tr_pool_set_threads(THREADS);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_item_runs_once_for_one_caller_or_many),
        cmocka_unit_test(vast_counts_are_covered),
        cmocka_unit_test(workers_sleep_and_wake_with_the_callers_rounding_and_no_signals),
        cmocka_unit_test(impossible_scratch_runs_nothing),
    };
    return cmocka_run_group_tests(tests, size_pool, NULL);
}
