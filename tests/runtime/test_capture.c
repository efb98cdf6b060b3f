#include "runtime/checks.h"

static aclrtStream stream;

static void begin(void)
{
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
}

static aclmdlRI end(void)
{
    aclmdlRI model;
    assert_ok(aclmdlRICaptureEnd(stream, &model));
    return model;
}

static void replay(aclmdlRI model)
{
    assert_ok(aclmdlRIExecuteAsync(model, stream));
    assert_ok(aclrtSynchronizeStream(stream));
}

static aclmdlRICaptureStatus status_of(aclrtStream which)
{
    aclmdlRICaptureStatus status;
    assert_ok(aclmdlRICaptureGetInfo(which, &status, NULL));
    return status;
}

TEST(work_is_recorded_and_replayed_on_current_memory)
{
    tensor x = counting(2, 1);
    tensor reversed = tensor_over(tr_flip(&x.view, 0), x.data);
    aclScalar *alpha = aclCreateScalar(&(float){10}, ACL_FLOAT);
    uint64_t workspace;
    aclOpExecutor *executor;
    begin();
    assert_ok(aclnnInplaceAddGetWorkspaceSize(x.acl, reversed.acl, alpha, &workspace, &executor));
    assert_ok(aclnnInplaceAdd(NULL, 0, executor, stream));
    assert_ok(aclDestroyScalar(alpha));
    tensor_free(reversed);
    aclmdlRI model = end();
    assert_ok(aclDestroyAclOpExecutor(plan_mul(x, x, x))); // overwrites the executor's memory

    assert_holds(x, 1, 2);
    replay(model);
    assert_holds(x, 21, 12);
    replay(model);
    assert_holds(x, 141, 222);
    assert_ok(aclmdlRIDestroy(model));
    assert_refused(aclmdlRIExecuteAsync(model, stream), BAD_HANDLE, "not a live aclmdlRI");
    tensor_free(x);
}

TEST(ordinary_host_memory_is_staged_and_pinned_memory_is_not)
{
    tensor x = counting(3, 1);
    float *pinned;
    float ordinary = 7;
    assert_ok(aclrtMallocHost((void **)&pinned, sizeof *pinned));
    begin();
    assert_ok(aclrtMemsetAsync(x.data, 12, 0, 12, stream));
    assert_ok(aclrtMemcpyAsync(x.data, 4, &ordinary, 4, ACL_MEMCPY_HOST_TO_DEVICE, stream));
    assert_ok(aclrtMemcpyAsync(x.data + 4, 4, pinned, 4, ACL_MEMCPY_HOST_TO_DEVICE, stream));
    assert_refused(aclrtMemcpyAsync(&ordinary, 4, x.data, 4, ACL_MEMCPY_DEVICE_TO_HOST, stream),
                   BAD_PARAM, "aclrtMallocHost");
    aclmdlRI model = end();
    ordinary = *pinned = 8;
    replay(model);
    assert_holds(x, 7, 8, 0);
    assert_ok(aclmdlRIDestroy(model));
    assert_ok(aclrtFreeHost(pinned));
    tensor_free(x);
}

TEST(a_freed_block_lives_as_long_as_a_model_uses_it)
{
    tensor out = counting(2, 0);
    begin();
    tensor table = counting(2, 3);
    assert_ok(launch_mul(table, table, out, stream));
    tensor_free(table);
    aclmdlRI model = end();

    tensor newcomer = counting(2, 100);
    assert_ptr_not_equal(newcomer.data, table.data);
    assert_refused(aclrtMemset(table.data, 1, 0, 1), BAD_PARAM, "not in live memory");
    replay(model);
    assert_holds(out, 9, 16);
    assert_ok(aclmdlRIDestroy(model));
    tensor_free(newcomer), tensor_free(out);
}

TEST(a_model_does_not_run_on_unmapped_memory)
{
    const size_t bytes = 2 << 20;
    const aclrtPhysicalMemProp properties = {.location = {.type = ACL_MEM_LOCATION_TYPE_DEVICE}};
    tensor x = counting(1, 3);
    char *base;
    aclrtDrvMemHandle handle;
    begin();
    assert_ok(aclrtReserveMemAddress((void **)&base, bytes, 0, NULL, 1));
    assert_ok(aclrtMallocPhysical(&handle, bytes, &properties, 0));
    assert_ok(aclrtMapMem(base, bytes, 0, handle, 0));
    assert_ok(launch_mul(x, x, x, stream));
    assert_ok(aclrtMemsetAsync(base, bytes, 1, bytes, stream));
    aclmdlRI model = end();
    replay(model);
    assert_int_equal(base[bytes - 1], 1);

    assert_ok(aclrtUnmapMem(base));
    assert_ok(aclrtFreePhysical(handle));
    assert_ok(aclrtReleaseMemAddress(base));
    assert_refused(aclmdlRIExecuteAsync(model, stream), BAD_PARAM, "no longer mapped");
    assert_holds(x, 9);
    assert_ok(aclmdlRIDestroy(model));
    tensor_free(x);
}

TEST(another_stream_joins_through_events)
{
    tensor x = counting(1, 2);
    aclrtStream side;
    aclrtEvent event;
    aclmdlRI model;
    assert_ok(aclrtCreateStream(&side));
    assert_ok(aclrtCreateEvent(&event));
    for (int rejoins = 0; rejoins < 2; rejoins++) {
        begin();
        assert_ok(aclrtRecordEvent(event, stream));
        assert_ok(aclrtStreamWaitEvent(side, event));
        assert_int_equal(status_of(side), ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE);
        assert_ok(launch_mul(x, x, x, side));
        if (rejoins) {
            assert_ok(aclrtRecordEvent(event, side));
            assert_ok(aclrtStreamWaitEvent(stream, event));
            model = end();
        } else {
            assert_refused(aclmdlRICaptureEnd(stream, &model), 107025, "never waited for");
        }
        assert_int_equal(status_of(side), ACL_MODEL_RI_CAPTURE_STATUS_NONE);
    }
    assert_holds(x, 2);
    replay(model);
    assert_holds(x, 4);
    assert_ok(aclmdlRIDestroy(model));
    assert_ok(aclrtDestroyEvent(event));
    assert_ok(aclrtDestroyStream(side));
    tensor_free(x);
}

static aclError blocking_copy(void)
{
    return aclrtMemcpy(&(char){0}, 1, "a", 1, ACL_MEMCPY_HOST_TO_HOST);
}

static void *copy_elsewhere(void *status)
{
    *(aclError *)status = blocking_copy();
    return NULL;
}

TEST(a_capture_refuses_calls_that_would_wait_for_it)
{
    aclmdlRI model;
    aclmdlRICaptureStatus status;
    assert_refused(aclmdlRICaptureEnd(stream, &model), BAD_PARAM, "no capture");
    assert_refused(aclmdlRICaptureBegin(stream, 3), BAD_PARAM, "mode is 3");
    begin();
    assert_ok(aclmdlRICaptureGetInfo(stream, &status, &model));
    assert_refused(aclmdlRIDestroy(model), 107027, "still being captured");
    assert_refused(aclrtSynchronizeStream(stream), 107027, "capturing");
    assert_refused(aclrtDestroyStream(stream), 107027, "capturing");
    assert_refused(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_RELAXED), 107027,
                   "capturing");
    assert_refused(blocking_copy(), 107030, "capturing");

    aclError elsewhere;
    on_threads(1, copy_elsewhere, &elsewhere);
    assert_ok(elsewhere);
    aclmdlRICaptureMode mode = ACL_MODEL_RI_CAPTURE_MODE_RELAXED;
    assert_ok(aclmdlRICaptureThreadExchangeMode(&mode));
    assert_ok(blocking_copy());
    assert_ok(aclmdlRICaptureThreadExchangeMode(&mode));
    assert_int_equal(mode, ACL_MODEL_RI_CAPTURE_MODE_RELAXED);

    assert_ptr_equal(end(), model);
    assert_ok(blocking_copy());
    replay(model); // it is empty
    assert_ok(aclmdlRIDestroy(model));
}

static int open_stream(void **state)
{
    return open_device(state) || aclrtCreateStream(&stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_is_recorded_and_replayed_on_current_memory),
        cmocka_unit_test(ordinary_host_memory_is_staged_and_pinned_memory_is_not),
        cmocka_unit_test(a_freed_block_lives_as_long_as_a_model_uses_it),
        cmocka_unit_test(a_model_does_not_run_on_unmapped_memory),
        cmocka_unit_test(another_stream_joins_through_events),
        cmocka_unit_test(a_capture_refuses_calls_that_would_wait_for_it),
        cmocka_unit_test(no_handle_is_left),
    };
    return cmocka_run_group_tests(tests, open_stream, close_device);
}
