// The runtime's calls on TOPROPE_DEVICE=cuda: on the stand-in, or on a card. Device memory is only
// ever reached through copies.
#include "aclnnop/aclnn_cumprod.h"
#include "aclnnop/aclnn_index_select.h"
#include "runtime/checks.h"

enum { COUNT = 4, BYTES = COUNT * sizeof(float), CHUNK = 2 << 20, BAD_DATA = 507035 };

static const aclrtPhysicalMemProp on_first_card = {.allocationType = ACL_MEM_ALLOCATION_TYPE_PINNED,
                                                   .location.type = ACL_MEM_LOCATION_TYPE_DEVICE};

typedef struct {
    char *data;
    aclTensor *acl;
} vector;

static vector vector_at(void *data, aclDataType type)
{
    const int64_t count = COUNT, stride = 1;
    return (vector){data,
                    aclCreateTensor(&count, 1, type, &stride, 0, ACL_FORMAT_ND, &count, 1, data)};
}

static void *allocate(size_t bytes)
{
    void *data;
    assert_ok(aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    return data;
}

static void upload(void *to, const void *from, size_t bytes)
{
    assert_ok(aclrtMemcpy(to, bytes, from, bytes, ACL_MEMCPY_HOST_TO_DEVICE));
}

static vector vector_of(aclDataType type, const void *content)
{
    vector v = vector_at(allocate(BYTES), type);
    upload(v.data, content, BYTES);
    return v;
}
#define FLOATS(...) vector_of(ACL_FLOAT, (float[COUNT]){__VA_ARGS__})
#define INDICES(...) vector_of(ACL_INT32, (int32_t[COUNT]){__VA_ARGS__})

static void release(const vector *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_ok(aclrtFree(list[i].data));
        aclDestroyTensor(list[i].acl);
    }
}
#define RELEASE(...) release((vector[]){__VA_ARGS__}, TR_COUNT_OF(((vector[]){__VA_ARGS__})))

#define assert_floats(data, ...)                                                    \
    do {                                                                            \
        float got[COUNT];                                                           \
        assert_ok(aclrtMemcpy(got, BYTES, data, BYTES, ACL_MEMCPY_DEVICE_TO_HOST)); \
        assert_memory_equal(got, ((float[COUNT]){__VA_ARGS__}), BYTES);             \
    } while (0)

static aclError multiply(vector a, vector b, vector out, aclrtStream stream)
{
    return launch_mul((tensor){.acl = a.acl}, (tensor){.acl = b.acl}, (tensor){.acl = out.acl},
                      stream);
}

static aclError pick(vector from, vector index, vector out, aclrtStream stream)
{
    uint64_t workspace;
    aclOpExecutor *executor;
    assert_ok(
        aclnnIndexSelectGetWorkspaceSize(from.acl, 0, index.acl, out.acl, &workspace, &executor));
    return aclnnIndexSelect(NULL, 0, executor, stream);
}

// It has no kernel.
static aclError running_products(vector in, vector out, aclrtStream stream)
{
    uint64_t workspace;
    aclOpExecutor *executor;
    aclScalar *axis = aclCreateScalar(&(int64_t){0}, ACL_INT64);
    assert_ok(
        aclnnCumprodGetWorkspaceSize(in.acl, axis, ACL_FLOAT, out.acl, &workspace, &executor));
    aclDestroyScalar(axis);
    return aclnnCumprod(NULL, 0, executor, stream);
}

static aclrtStream new_stream(void)
{
    aclrtStream stream;
    assert_ok(aclrtCreateStream(&stream));
    return stream;
}

TEST(an_event_orders_two_streams)
{
    aclrtStream first = new_stream(), second = new_stream();
    aclrtEvent start, middle;
    assert_ok(aclrtCreateEvent(&start));
    assert_ok(aclrtCreateEvent(&middle));
    vector x = FLOATS(1, 2, 3, 4);
    float *pinned;
    assert_ok(aclrtMallocHost((void **)&pinned, BYTES));
    assert_ok(aclrtRecordEvent(start, first));
    assert_ok(multiply(x, x, x, first));
    assert_ok(aclrtRecordEvent(middle, first));
    assert_ok(aclrtStreamWaitEvent(second, middle));
    assert_ok(aclrtMemcpyAsync(pinned, BYTES, x.data, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, second));
    assert_ok(aclrtSynchronizeStreamWithTimeout(second, 60000));
    assert_memory_equal(pinned, ((float[]){1, 4, 9, 16}), BYTES);

    float milliseconds = -1;
    aclrtEventRecordedStatus status;
    assert_ok(aclrtQueryEventStatus(middle, &status));
    assert_int_equal(status, ACL_EVENT_RECORDED_STATUS_COMPLETE);
    assert_ok(aclrtEventElapsedTime(&milliseconds, start, middle));
    assert_true(milliseconds >= 0);
    assert_ok(aclrtFreeHost(pinned));
    RELEASE(x);
    assert_ok(aclrtDestroyEvent(start) | aclrtDestroyEvent(middle));
    assert_ok(aclrtDestroyStream(first) | aclrtDestroyStream(second));
}

TEST(ordinary_memory_may_change_as_soon_as_a_copy_returns)
{
    static char sent[100000], back[sizeof sent];
    char *data = allocate(sizeof sent);
    for (size_t bytes = 1; bytes <= sizeof sent; bytes *= 10) {
        for (size_t i = 0; i < bytes; i++)
            sent[i] = (char)(i % 251 + bytes);
        assert_ok(aclrtMemcpyAsync(data, bytes, sent, bytes, ACL_MEMCPY_HOST_TO_DEVICE, NULL));
        memset(sent, 0, bytes);
        assert_ok(aclrtMemcpyAsync(back, bytes, data, bytes, ACL_MEMCPY_DEVICE_TO_HOST, NULL));
        for (size_t i = 0; i < bytes; i++)
            assert_int_equal(back[i], (char)(i % 251 + bytes));
    }
    assert_ok(aclrtFree(data));
}

TEST(copies_may_overlap_and_have_rows)
{
    vector x = FLOATS(1, 2, 3, 4);
    assert_ok(aclrtMemcpyAsync(x.data + 4, 12, x.data, 12, ACL_MEMCPY_DEVICE_TO_DEVICE, NULL));
    assert_floats(x.data, 1, 1, 2, 3);
    assert_ok(aclrtMemcpy2d(x.data, 8, (float[]){7, 8}, 4, 4, 2, ACL_MEMCPY_HOST_TO_DEVICE));
    assert_ok(aclrtMemsetAsync(x.data + 12, 4, 0, 4, NULL));
    assert_floats(x.data, 7, 1, 8, 0);
    RELEASE(x);
}

TEST(memory_may_be_freed_under_queued_work)
{
    vector x = FLOATS(1, 2, 3, 4), y = FLOATS(0);
    assert_ok(multiply(x, x, y, NULL));
    RELEASE(x);
    assert_floats(y.data, 1, 4, 9, 16);
    RELEASE(y);
}

TEST(a_lack_of_memory_is_an_error_and_no_more)
{
    void *data;
    assert_refused(aclrtMalloc(&data, (size_t)1 << 45, ACL_MEM_MALLOC_HUGE_FIRST), 207001,
                   "no memory");
    aclrtDrvMemHandle chunk;
    assert_refused(aclrtMallocPhysical(&chunk, (size_t)1 << 40, &on_first_card, 0), 207001,
                   "cannot make a chunk");
    assert_ok(aclrtFree(allocate(1)));
}

TEST(a_bad_index_is_reported_once_by_its_own_stream)
{
    aclrtStream stream = new_stream();
    vector x = FLOATS(1, 2, 3, 4), out = FLOATS(0);
    vector bad = INDICES(0, 9, 1, 1), worse = INDICES(77), good = INDICES(3, 2, 1, 0);
    for (int round = 0; round < 2; round++) {
        assert_ok(pick(x, bad, out, stream));
        assert_ok(pick(x, worse, out, stream));
        assert_ok(aclrtSynchronizeStream(NULL));
        assert_refused(aclrtSynchronizeStream(stream), BAD_DATA,
                       "aclnnIndexSelect: index 9 is out of range [0, 4)");
        assert_ok(pick(x, good, out, stream));
        assert_ok(aclrtSynchronizeStream(stream));
        assert_floats(out.data, 4, 3, 2, 1);
    }
    // The next stream gets the same queue, but not what it met.
    assert_ok(pick(x, bad, out, stream));
    assert_ok(aclrtDestroyStream(stream));
    stream = new_stream();
    assert_ok(aclrtSynchronizeStream(stream));
    assert_ok(aclrtDestroyStream(stream));
    RELEASE(x, out, bad, worse, good);
}

TEST(a_tensor_that_is_not_aligned_is_still_right)
{
    char *block = allocate(BYTES + 1);
    vector x = vector_at(block + 1, ACL_FLOAT);
    upload(x.data, (float[]){1, 2, 3, 4}, BYTES);
    assert_ok(multiply(x, x, x, NULL));
    assert_floats(x.data, 1, 4, 9, 16);
    x.data = block;
    RELEASE(x);
}

TEST(a_model_replays_on_any_stream_with_its_uploads_and_faults)
{
    aclrtStream streams[] = {new_stream(), new_stream()};
    vector x = FLOATS(1, 2, 3, 4), factor = FLOATS(0), index = INDICES(1, 0, 3, 2);
    aclmdlRI model;
    assert_ok(aclmdlRICaptureBegin(streams[0], ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    assert_ok(aclrtMemcpyAsync(factor.data, BYTES, (float[]){2, 2, 2, 2}, BYTES,
                               ACL_MEMCPY_HOST_TO_DEVICE, streams[0]));
    assert_ok(multiply(x, factor, x, streams[0]));
    assert_ok(pick(x, index, x, streams[0])); // which needs a temporary
    assert_ok(aclmdlRICaptureEnd(streams[0], &model));
    assert_floats(x.data, 1, 2, 3, 4);
    for (int replay = 0; replay < 3; replay++) {
        assert_ok(aclmdlRIExecuteAsync(model, streams[replay / 2]));
        assert_ok(aclrtSynchronizeStream(streams[replay / 2]));
    }
    assert_floats(x.data, 16, 8, 32, 24);
    upload(index.data, (int32_t[]){5}, sizeof(int32_t));
    assert_ok(aclmdlRIExecuteAsync(model, streams[0]));
    assert_ok(aclmdlRIDestroy(model));
    assert_ok(aclrtSynchronizeStream(streams[1]));
    assert_refused(aclrtSynchronizeStream(streams[0]), BAD_DATA, "index 5");
    RELEASE(x, factor, index);
    assert_ok(aclrtDestroyStream(streams[0]) | aclrtDestroyStream(streams[1]));
}

TEST(a_model_that_needs_the_host_replays_call_by_call)
{
    aclrtStream stream = new_stream();
    vector x = FLOATS(1, 2, 1, 3), y = FLOATS(0);
    aclmdlRI model;
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    assert_ok(multiply(x, x, x, stream));
    assert_ok(running_products(x, y, stream));
    assert_ok(aclmdlRICaptureEnd(stream, &model));
    assert_ok(aclmdlRIExecuteAsync(model, stream) | aclmdlRIExecuteAsync(model, stream));
    assert_floats(y.data, 1, 16, 16, 1296);
    assert_ok(aclmdlRIDestroy(model) | aclrtDestroyStream(stream));
    RELEASE(x, y);
}

TEST(mapped_chunks_join_and_keep_their_contents)
{
    aclrtDrvMemHandle chunk[2];
    char *base;
    assert_ok(aclrtReserveMemAddress((void **)&base, 3L * CHUNK, 0, NULL, 0));
    for (size_t i = 0; i < 2; i++) {
        assert_ok(aclrtMallocPhysical(&chunk[i], CHUNK, &on_first_card, 0));
        assert_ok(aclrtMapMem(base + i * CHUNK, CHUNK, 0, chunk[i], 0));
    }
    vector x = vector_at(base + CHUNK - 8, ACL_FLOAT);
    assert_ok(aclrtMemset(base + CHUNK, BYTES, 0, BYTES));
    upload(x.data, (float[]){1, 2, 3, 4}, BYTES);
    assert_ok(multiply(x, x, x, NULL));
    assert_ok(aclrtUnmapMem(base + CHUNK));
    assert_ok(aclrtMapMem(base + 2L * CHUNK, CHUNK, 0, chunk[1], 0));
    assert_floats(base + 2L * CHUNK, 9, 16, 0, 0);
    aclDestroyTensor(x.acl);
    assert_ok(aclrtUnmapMem(base) | aclrtUnmapMem(base + 2L * CHUNK));
    assert_ok(aclrtFreePhysical(chunk[0]) | aclrtFreePhysical(chunk[1]));
    assert_ok(aclrtReleaseMemAddress(base));
}

TEST(two_cards_share_copies_and_events_but_not_tensors)
{
    uint32_t cards;
    assert_ok(aclrtGetDeviceCount(&cards));
    if (cards < 2)
        skip();
    aclrtStream near = new_stream();
    aclrtEvent event;
    assert_ok(aclrtCreateEvent(&event));
    vector x = FLOATS(0);
    assert_ok(aclrtSetDevice(1));
    aclrtStream far = new_stream();
    vector y = FLOATS(1, 2, 3, 4);
    assert_ok(aclrtSetDevice(0));

    assert_refused(multiply(x, y, x, near), 161002, "other is on device 1");
    assert_ok(multiply(y, y, y, far));
    assert_ok(aclrtRecordEvent(event, far));
    assert_ok(aclrtStreamWaitEvent(near, event));
    assert_ok(aclrtMemcpyAsync(x.data, BYTES, y.data, BYTES, ACL_MEMCPY_DEVICE_TO_DEVICE, near));
    assert_ok(multiply(x, x, x, near));
    assert_floats(x.data, 1, 16, 81, 256);
    RELEASE(x, y);
    assert_ok(aclrtDestroyEvent(event) | aclrtDestroyStream(near) | aclrtDestroyStream(far));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_orders_two_streams),
        cmocka_unit_test(ordinary_memory_may_change_as_soon_as_a_copy_returns),
        cmocka_unit_test(copies_may_overlap_and_have_rows),
        cmocka_unit_test(memory_may_be_freed_under_queued_work),
        cmocka_unit_test(a_lack_of_memory_is_an_error_and_no_more),
        cmocka_unit_test(a_bad_index_is_reported_once_by_its_own_stream),
        cmocka_unit_test(a_tensor_that_is_not_aligned_is_still_right),
        cmocka_unit_test(a_model_replays_on_any_stream_with_its_uploads_and_faults),
        cmocka_unit_test(a_model_that_needs_the_host_replays_call_by_call),
        cmocka_unit_test(mapped_chunks_join_and_keep_their_contents),
        cmocka_unit_test(two_cards_share_copies_and_events_but_not_tensors),
        cmocka_unit_test(no_handle_is_left),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
