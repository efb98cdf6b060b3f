// Start-up, devices, contexts, streams and events. Settings are read once, so each test has a
// process of its own.
#include "runtime/checks.h"

#include "backend/cpu/pool.h"
#include "runtime/device.h"

#include <sched.h>

static void init_and_finalize_pair_up(void)
{
    assert_ok(aclInit(NULL));
    assert_int_equal(aclInit("acl.json"), ACL_ERROR_REPEAT_INITIALIZE);
    assert_string_equal(aclGetRecentErrMsg(), "");
    assert_ok(aclnnInit(NULL));
    assert_ok(aclnnFinalize());
    assert_ok(aclFinalize());
    assert_refused(aclFinalize(), ACL_ERROR_REPEAT_FINALIZE, "already");
    assert_ok(aclInit(NULL));
}

static void bad_settings_are_named(void)
{
    static const char *const bad[][2] = {
        {"TOPROPE_DEVICE", "npu"},   {"TOPROPE_DEVICES", "17"}, {"TOPROPE_DEVICES", "two"},
        {"TOPROPE_THREADS", "0"},    {"TOPROPE_THREADS", "2x"}, {"TOPROPE_ISA", "mmx"},
        {"TOPROPE_SOC", "Ascend 9"}, {"TOPROPE_SOC", "910B"},
    };
    for (size_t i = 0; i < TR_COUNT_OF(bad); i++) {
        setenv(bad[i][0], bad[i][1], 1);
        assert_int_not_equal(aclInit(NULL), ACL_SUCCESS);
        assert_contains(aclGetRecentErrMsg(), bad[i][0]);
        assert_int_not_equal(aclrtSetDevice(0), ACL_SUCCESS);
        assert_contains(aclGetRecentErrMsg(), bad[i][1]);
        assert_string_equal(aclrtGetSocName(), "Ascend910B3");
        unsetenv(bad[i][0]);
    }
    assert_ok(aclInit(NULL));
}

static void good_settings_take_effect(void)
{
    setenv("TOPROPE_DEVICE", "reference", 1);
    setenv("TOPROPE_DEVICES", "3", 1);
    setenv("TOPROPE_THREADS", "5", 1);
    setenv("TOPROPE_SOC", "Ascend950", 1);
    uint32_t count;
    tr_stream *stream;
    assert_ok(aclrtGetDeviceCount(&count));
    assert_int_equal(count, 3);
    assert_int_equal(tr_pool_threads(), 5);
    assert_string_equal(aclrtGetSocName(), "Ascend950");
    assert_ok(tr_find_stream(NULL, "test", &stream));
    assert_string_equal(stream->backend->name, "reference");
    assert_ok(tr_use_backend("cpu"));
    assert_string_equal(stream->backend->name, "cpu");
}

static void threads_follow_affinity(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    unsetenv("TOPROPE_THREADS");
    assert_int_equal(tr_pool_threads(), 1);
}

static int current_device(void)
{
    int32_t device;
    return aclrtGetDevice(&device) == ACL_ERROR_RT_CONTEXT_NULL ? -1 : device;
}

static void *expect_no_device(void *unused)
{
    assert_int_equal(current_device(), -1);
    return unused;
}

static void contexts_select_a_threads_device(void)
{
    setenv("TOPROPE_DEVICES", "2", 1);
    aclrtContext primary, own, current;
    assert_int_equal(aclrtGetCurrentContext(&current), ACL_ERROR_RT_CONTEXT_NULL);
    assert_refused(aclrtSetDevice(2), ACL_ERROR_RT_INVALID_DEVICEID, "no device 2");
    assert_refused(aclrtCreateContext(&own, -1), ACL_ERROR_RT_INVALID_DEVICEID, "no device -1");
    assert_ok(aclrtSetDevice(1));
    assert_ok(aclrtGetCurrentContext(&primary));
    assert_int_equal(current_device(), 1);
    on_threads(1, expect_no_device, NULL);

    assert_ok(aclrtCreateContext(&own, 0));
    assert_int_equal(current_device(), 0);
    assert_ok(aclrtDestroyContext(own));
    assert_int_equal(current_device(), -1);
    assert_refused(aclrtSetCurrentContext(own), BAD_HANDLE, "not a live aclrtContext");
    assert_refused(aclrtDestroyContext(primary), BAD_PARAM, "belongs to aclrtSetDevice");
    assert_ok(aclrtSetCurrentContext(primary));
    assert_int_equal(current_device(), 1);
}

static void peers_can_be_enabled_again_and_again(void)
{
    setenv("TOPROPE_DEVICES", "2", 1);
    int32_t can;
    assert_ok(aclrtDeviceCanAccessPeer(&can, 0, 1));
    assert_int_equal(can, 1);
    for (int i = 0; i < 4; i++)
        assert_ok(aclrtDeviceEnablePeerAccess(i % 2, 0));
    assert_ok(aclrtDeviceDisablePeerAccess(1));
    assert_refused(aclrtDeviceEnablePeerAccess(1, 1), BAD_PARAM, "flags is 1");
    assert_refused(aclrtDeviceCanAccessPeer(&can, 0, 2), ACL_ERROR_RT_INVALID_DEVICEID, "device 2");
}

static void a_reset_leaves_live_things_usable(void)
{
    aclrtStream stream;
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtCreateStreamWithConfig(&stream, 0, ACL_STREAM_FAST_LAUNCH));
    tensor x = counting(2, 2);
    assert_ok(aclrtResetDevice(0));
    assert_ok(aclrtResetDeviceForce(0));
    assert_int_equal(current_device(), 0);
    assert_ok(launch_mul(x, x, x, stream));
    assert_ok(aclrtSynchronizeStreamWithTimeout(stream, 1000));
    assert_holds(x, 4, 9);

    aclrtStreamStatus status;
    assert_ok(aclrtStreamQuery(stream, &status));
    assert_int_equal(status, ACL_STREAM_STATUS_COMPLETE);
    assert_refused(aclrtSynchronizeDeviceWithTimeout(-2), BAD_PARAM, "timeout is -2");
    assert_ok(aclrtDestroyStreamForce(stream));
    assert_refused(aclrtDestroyStream(stream), BAD_HANDLE, "not a live aclrtStream");
    assert_refused(aclrtSynchronizeStream(stream), BAD_HANDLE, "not a live aclrtStream");
    tensor_free(x);
}

static void events_measure_time(void)
{
    aclrtEvent start, end;
    aclrtEventRecordedStatus status;
    float ms;
    assert_refused(aclrtCreateEventWithFlag(&start, 0x20), BAD_PARAM, "flag is 0x20");
    assert_ok(aclrtCreateEvent(&start));
    assert_ok(aclrtCreateEventExWithFlag(&end, ACL_EVENT_TIME_LINE));
    assert_ok(aclrtStreamWaitEvent(NULL, start)); // never recorded, so nothing to wait for
    assert_ok(aclrtSynchronizeEvent(start));

    assert_ok(aclrtRecordEvent(end, NULL));
    assert_ok(aclrtRecordEvent(start, NULL));
    usleep(5000);
    assert_ok(aclrtRecordEvent(end, NULL));
    assert_ok(aclrtSynchronizeEventWithTimeout(end, -1));
    assert_ok(aclrtQueryEventStatus(end, &status));
    assert_int_equal(status, ACL_EVENT_RECORDED_STATUS_COMPLETE);
    assert_ok(aclrtEventElapsedTime(&ms, start, end));
    assert_true(ms >= 5);

    assert_ok(aclrtResetEvent(end, NULL));
    assert_refused(aclrtEventElapsedTime(&ms, start, end), BAD_PARAM, "endEvent has not been");
    assert_ok(aclrtDestroyEvent(start));
    assert_ok(aclrtDestroyEvent(end));
    assert_refused(aclrtRecordEvent(end, NULL), BAD_HANDLE, "not a live aclrtEvent");
}

static void small_helpers_answer(void)
{
    aclrtRunMode mode;
    assert_ok(aclrtGetRunMode(&mode));
    assert_int_equal(mode, ACL_HOST);
    assert_int_equal(aclFloatToFloat16(-2.0F), 0xC000);
    assert_int_equal(aclFloatToFloat16(2049.0F), 0x6800); // a tie, to the even 2048
    assert_int_equal(aclFloatToFloat16(65520.0F), 0x7C00);
    assert_true(aclFloat16ToFloat(0x0001) == 0x1p-24F);
    assert_int_equal(aclDataTypeSize(ACL_BF16), 2);
    assert_int_equal(aclDataTypeSize(ACL_COMPLEX128), 16);
    assert_int_equal(aclDataTypeSize(ACL_FLOAT8_E4M3FN), 1);
    assert_int_equal(aclDataTypeSize(ACL_DT_UNDEFINED), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CHILD_TEST(init_and_finalize_pair_up),
        CHILD_TEST(bad_settings_are_named),
        CHILD_TEST(good_settings_take_effect),
        CHILD_TEST(threads_follow_affinity),
        CHILD_TEST(contexts_select_a_threads_device),
        CHILD_TEST(peers_can_be_enabled_again_and_again),
        CHILD_TEST(a_reset_leaves_live_things_usable),
        CHILD_TEST(events_measure_time),
        CHILD_TEST(small_helpers_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
