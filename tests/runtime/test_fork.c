#include "runtime/client.h"

#include "backend/cpu/pool.h"

static atomic_bool is_over;
static pthread_barrier_t meeting;

static void meet(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)context, (void)begin, (void)end, (void)scratch;
    pthread_barrier_wait(&meeting);
}

static void use_runtime_and_workers(void)
{
    use_everything(200000);
    pthread_barrier_init(&meeting, NULL, 3);
    assert_ok(tr_parallel(3, 3, 64, meet, NULL));
}

static void *keep_busy(void *unused)
{
#ifdef __SANITIZE_ADDRESS__
    is_over = true; // its malloc deadlocks in a child if another thread was inside it at the fork
#endif
    for (int round = 0; !is_over; round++)
        use_everything(round % 4 ? 5 : 200000);
    return unused;
}

TEST(a_child_works_whatever_other_threads_were_doing)
{
    tr_pool_set_threads(3);
    use_runtime_and_workers();
    pthread_t busy;
    assert_int_equal(pthread_create(&busy, NULL, keep_busy, NULL), 0);
    for (int i = 0; i < 30; i++)
        in_child(use_runtime_and_workers);
    is_over = true;
    pthread_join(busy, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_works_whatever_other_threads_were_doing),
        cmocka_unit_test(no_handle_is_left),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
