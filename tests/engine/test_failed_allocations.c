// One client program runs again and again, each time in a new process, with its next request for
// memory or a thread failed. The call that meets the failure must say so or cope. Called again it
// must succeed, the results must be right, and no more memory may be left than without a failure.
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_cumsum.h"
#include "aclnnop/aclnn_gather_v2.h"
#include "aclnnop/aclnn_rotary_position_embedding.h"
#include "backend/cpu/pool.h"
#include "core/recycler.h"
#include "engine/watched/watch.h"
#include "support/tensor.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIDE = 512, COUNT = SIDE * SIDE, BYTES = COUNT * sizeof(float) };

// What a child process leaves for its parent.
typedef struct {
    int errors;
    int64_t requests, handles;
    usage left;
} outcome;
static outcome *shared;

static bool failed(aclError status)
{
    if (status == ACL_SUCCESS)
        return false;
    shared->errors++;
    assert_string_not_equal(aclGetRecentErrMsg(), "");
    return true;
}

#define TWICE_IF_NEEDED(call) assert_ok(failed(call) ? (call) : ACL_SUCCESS)
#define CREATE(pointer, call) TWICE_IF_NEEDED(((pointer) = (call)) ? ACL_SUCCESS : TR_NO_MEMORY)

static aclTensor *describe(tr_view view, void *data)
{
    aclTensor *t;
    CREATE(t, aclCreateTensor(view.shape, view.rank, tr_dtype_to_acl(view.dtype), view.stride,
                              view.offset, ACL_FORMAT_ND, &(int64_t){COUNT}, 1, data));
    return t;
}

static void use_descriptors(void)
{
    aclIntArray *ints;
    aclScalar *scalar;
    aclScalarList *scalars;
    aclTensorList *tensors;
    const aclTensor *member = describe(DENSE(TR_F32, 2, 3), NULL);
    CREATE(ints, aclCreateIntArray((int64_t[1000]){0}, 1000));
    CREATE(scalar, aclCreateScalar(&(float){1}, ACL_FLOAT));
    CREATE(scalars, aclCreateScalarList((const aclScalar *[]){scalar}, 1));
    CREATE(tensors, aclCreateTensorList(&member, 1));
    assert_ok(aclDestroyIntArray(ints));
    assert_ok(aclDestroyScalarList(scalars));
    assert_ok(aclDestroyTensorList(tensors));
}

static void use_virtual_memory(void)
{
    const size_t bytes = 2 << 20;
    aclrtPhysicalMemProp properties = {.memAttr = ACL_HBM_MEM_HUGE,
                                       .location = {.type = ACL_MEM_LOCATION_TYPE_DEVICE}};
    char *address;
    aclrtDrvMemHandle handle;
    TWICE_IF_NEEDED(aclrtReserveMemAddress((void **)&address, bytes, 0, NULL, 1));
    TWICE_IF_NEEDED(aclrtMallocPhysical(&handle, bytes, &properties, 0));
    TWICE_IF_NEEDED(aclrtMapMem(address, bytes, 0, handle, 0));
    address[bytes - 1] = 1;
    TWICE_IF_NEEDED(aclrtUnmapMem(address));
    assert_ok(aclrtFreePhysical(handle));
    assert_ok(aclrtReleaseMemAddress(address));
}

static aclError capture_memset(aclrtStream stream, void *data, aclmdlRI *model)
{
    TR_TRY(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    aclError recorded = aclrtMemsetAsync(data, BYTES, 0, BYTES, stream);
    TR_TRY(aclmdlRICaptureEnd(stream, model));
    if (recorded != ACL_SUCCESS)
        assert_ok(aclmdlRIDestroy(*model));
    return recorded;
}

static void clear_by_replay(aclrtStream stream, void *data)
{
    aclmdlRI model = NULL;
    aclrtEvent event;
    TWICE_IF_NEEDED(capture_memset(stream, data, &model));
    TWICE_IF_NEEDED(aclmdlRIExecuteAsync(model, stream));
    TWICE_IF_NEEDED(aclrtCreateEvent(&event));
    TWICE_IF_NEEDED(aclrtRecordEvent(event, stream));
    assert_ok(aclrtSynchronizeEvent(event));
    assert_ok(aclrtDestroyEvent(event));
    assert_ok(aclmdlRIDestroy(model));
}

// Takes x, which is all ones, through operators that need the pool, scratch and a snapshot.
// `zeros` serves as indices and sines.
static void use_operators(aclrtStream stream, float *x_data, float *y_data, void *zeros)
{
    tr_view square = DENSE(TR_F32, 1, SIDE, SIDE);
    enum { X, Y, X_TRANSPOSED, X_FLAT, Y_FLAT, INDEX, ZERO, TENSORS };
    aclTensor *t[TENSORS] = {
        describe(square, x_data),
        describe(square, y_data),
        describe(transposed(square, 1, 2), x_data),
        describe(DENSE(TR_F32, COUNT), x_data),
        describe(DENSE(TR_F32, COUNT), y_data),
        describe(DENSE(TR_I32, SIDE), zeros),
        describe(square, zeros),
    };
    aclScalar *one;
    CREATE(one, aclCreateScalar(&(float){1}, ACL_FLOAT));

    TWICE_IF_NEEDED(RUN_OP(stream, aclnnInplaceAdd, t[X], t[X_TRANSPOSED], one));
    TWICE_IF_NEEDED(RUN_OP(stream, aclnnRotaryPositionEmbedding, t[X], t[X], t[ZERO], 0, t[Y]));
    TWICE_IF_NEEDED(RUN_OP(stream, aclnnGatherV2, t[Y], 1, t[INDEX], t[X]));
    TWICE_IF_NEEDED(RUN_OP(stream, aclnnCumsum, t[X_FLAT], 0, ACL_FLOAT, t[Y_FLAT]));
    for (int i = 0; i < COUNT; i += SIDE + 1)
        assert_true(y_data[i] == 4.0F * (float)(i + 1));

    assert_ok(aclDestroyScalar(one));
    for (int i = 0; i < TENSORS; i++)
        assert_ok(aclDestroyTensor(t[i]));
}

static void *client(void *unused)
{
    aclrtContext context;
    aclrtStream stream;
    void *x, *y, *zeros, *host;
    TWICE_IF_NEEDED(aclInit(NULL));
    TWICE_IF_NEEDED(aclrtSetDevice(0));
    tr_pool_set_threads(3);
    TWICE_IF_NEEDED(aclrtCreateContext(&context, 0));
    TWICE_IF_NEEDED(aclrtCreateStream(&stream));
    TWICE_IF_NEEDED(aclrtMalloc(&x, BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    TWICE_IF_NEEDED(aclrtMalloc(&y, (size_t)4 * BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    TWICE_IF_NEEDED(aclrtMalloc(&zeros, BYTES, ACL_MEM_MALLOC_NORMAL_ONLY));
    TWICE_IF_NEEDED(aclrtMallocHost(&host, BYTES));
    for (int i = 0; i < COUNT; i++)
        ((float *)host)[i] = 1;
    TWICE_IF_NEEDED(aclrtMemcpyAsync(x, BYTES, host, BYTES, ACL_MEMCPY_HOST_TO_DEVICE, stream));

    use_descriptors();
    use_virtual_memory();
    clear_by_replay(stream, zeros);
    use_operators(stream, x, y, zeros);

    assert_ok(aclrtFree(x));
    assert_ok(aclrtFree(y));
    assert_ok(aclrtFree(zeros));
    assert_ok(aclrtFreeHost(host));
    assert_ok(aclrtDestroyStream(stream));
    assert_ok(aclrtDestroyContext(context));
    assert_ok(aclrtResetDevice(0));
    assert_ok(aclFinalize());
    return unused;
}

// On a thread of its own, whose end frees what it kept for later calls.
static void run_client(int64_t doomed_request)
{
    // This thread's creation is a request too.
    fail_request(doomed_request < 0 ? -1 : usage_so_far().requests + 1 + doomed_request);
    pthread_t thread;
    if (pthread_create(&thread, NULL, client, NULL) != 0)
        _exit(EXIT_FAILURE);
    pthread_join(thread, NULL);
}

static outcome trial(int64_t doomed_request)
{
    *shared = (outcome){0};
    pid_t child = fork();
    if (child == 0) {
        int64_t before = usage_so_far().requests;
        run_client(doomed_request);
        shared->requests = usage_so_far().requests - before - 1;
        run_client(-1); // so that what is made once and kept is there in every trial
        shared->left = usage_so_far();
        for (tr_handle_kind kind = 0; kind < TR_HANDLE_KINDS; kind++)
            shared->handles += tr_live_handles(kind);
        _exit(EXIT_SUCCESS);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (status != 0)
        fail_msg("with request %d failed, the wait status is %#x", (int)doomed_request, status);
    return *shared;
}

static void each_request_fails_in_turn(void **state)
{
    (void)state;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(shared != MAP_FAILED);
    const outcome clean = trial(-1);
    assert_int_equal(clean.errors, 0);

    int errors = 0;
    for (int64_t request = 0; request < clean.requests; request++) {
        outcome got = trial(request);
        assert_in_range(got.errors, 0, 1);
        errors += got.errors;
        assert_int_equal(got.handles, clean.handles);
        int64_t blocks = got.left.live_blocks - clean.left.live_blocks;
        int64_t mapped = got.left.live_mapped_bytes - clean.left.live_mapped_bytes;
        if (blocks > 0 || mapped > 0)
            fail_msg("with request %d failed, %d blocks and %lld mapped bytes leak", (int)request,
                     (int)blocks, (long long)mapped);
    }
    print_message("%d requests failed in turn, %d as errors\n", (int)clean.requests, errors);
    assert_true(errors > clean.requests / 2);
    munmap(shared, sizeof *shared);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_request_fails_in_turn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
