#include "runtime/client.h"

static void *be_a_client(void *unused)
{
    for (int round = 0; round < 40; round++)
        use_everything(round % 8 ? 5 : 200000);
    return unused;
}

// It comes first, so that the threads also race to open the device.
TEST(many_clients_work_at_once)
{
    on_threads(8, be_a_client, NULL);
    assert_int_equal(tr_live_handles(TR_HANDLE_CONTEXT), 1);
    assert_int_equal(tr_live_handles(TR_HANDLE_STREAM), 1);
}

enum { CALLS = 3000 };

typedef struct {
    struct {
        aclOpExecutor *executor;
        aclScalar *addend;
    } call[CALLS];
    atomic_int queued;
} task_queue;

static void *launch_queued(void *argument)
{
    task_queue *queue = argument;
    for (int i = 0; i < CALLS; i++) {
        while (queue->queued <= i)
            usleep(100);
        assert_ok(aclnnInplaceAdd(NULL, 0, queue->call[i].executor, NULL));
        assert_ok(aclDestroyScalar(queue->call[i].addend));
    }
    return NULL;
}

// As torch-npu does it: one thread makes everything and another uses and frees it.
TEST(phase_two_runs_on_another_thread)
{
    static task_queue queue;
    tensor sum = counting(1, 0), one = counting(1, 1);
    pthread_t launcher;
    assert_int_equal(pthread_create(&launcher, NULL, launch_queued, &queue), 0);
    for (int i = 0; i < CALLS; i++) {
        uint64_t workspace;
        queue.call[i].addend = aclCreateScalar(&(int64_t){i}, ACL_INT64);
        assert_ok(aclnnInplaceAddGetWorkspaceSize(sum.acl, one.acl, queue.call[i].addend,
                                                  &workspace, &queue.call[i].executor));
        queue.queued++;
    }
    pthread_join(launcher, NULL);
    assert_holds(sum, CALLS * (CALLS - 1) / 2.0);
    tensor_free(sum), tensor_free(one);
}

static void *free_block(void *block)
{
    assert_ok(aclrtFree(block));
    return NULL;
}

TEST(a_free_elsewhere_is_seen_by_the_next_launch)
{
    tensor x = counting(1, 1);
    assert_ok(launch_mul(x, x, x, NULL));
    on_threads(1, free_block, x.allocation);
    assert_refused(launch_mul(x, x, x, NULL), TR_INVALID, "not in live memory");
    assert_ok(aclDestroyTensor(x.acl));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_clients_work_at_once),
        cmocka_unit_test(phase_two_runs_on_another_thread),
        cmocka_unit_test(a_free_elsewhere_is_seen_by_the_next_launch),
        cmocka_unit_test(no_handle_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, close_device);
}
