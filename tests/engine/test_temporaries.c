// An operator makes no temporary the size of an operand, unless its operands overlap.
#include "backend/cpu/pool.h"
#include "engine/watched/watch.h"
#include "support/call.h"

#include <pthread.h>

// A quarter of it is above the scratch that a kernel takes on two threads, whatever the size.
enum { BYTES = 10 << 20, ELEMENTS = BYTES / sizeof(float) };

static void *run(void *c)
{
    assert_ok(aclrtSetDevice(0));
    assert_ok(call_run(c));
    return NULL;
}

// On a new thread, because a thread keeps its working memory for its next call.
static int64_t bytes_requested_by(call *c)
{
    int64_t before = usage_so_far().requested_bytes;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run, c), 0);
    pthread_join(thread, NULL);
    return usage_so_far().requested_bytes - before;
}

static int greedy_calls;

static void check_call(const call_spec *spec)
{
    if (spec->stages)
        return;
    call c;
    call_open(&c, spec, tensor_new, VALUES_ZERO);
    int64_t requested = bytes_requested_by(&c);
    if (requested > BYTES / 4) {
        call_print(&c);
        print_error("    asked for %lld bytes\n", (long long)requested);
        greedy_calls++;
    }
    call_close(&c);
}

static void separate_operands_need_no_temporary(void **state)
{
    (void)state;
    tr_pool_set_threads(2);
    for_each_family_call(BYTES, check_call);
    assert_int_equal(greedy_calls, 0);
}

// The bytes that out = in * 2 asks for, when `in` lies `shift` elements into out's storage.
static int64_t bytes_for_shift(int64_t shift)
{
    tr_view view = DENSE(TR_F32, ELEMENTS);
    tensor storage = tensor_new(DENSE(TR_F32, ELEMENTS + shift));
    tensor out = tensor_over(view, storage.data);
    view.offset = shift;
    tensor in = tensor_over(view, storage.data);
    aclScalar *two = aclCreateScalar(&(float){2}, ACL_FLOAT);

    int64_t requested = bytes_requested_by(
        &(call){.op = tr_find_op("aclnnMuls"),
                .value = {{.tensor = in.acl}, {.scalar = two}, {.tensor = out.acl}}});

    assert_ok(aclDestroyScalar(two));
    tensor_free(in);
    tensor_free(out);
    tensor_free(storage);
    return requested;
}

static void only_partial_overlap_needs_one(void **state)
{
    (void)state;
    assert_in_range(bytes_for_shift(0), 0, BYTES / 4);
    assert_in_range(bytes_for_shift(ELEMENTS), 0, BYTES / 4);
    assert_in_range(bytes_for_shift(1), BYTES, 2 * BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(separate_operands_need_no_temporary),
        cmocka_unit_test(only_partial_overlap_needs_one),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
