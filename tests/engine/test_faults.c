// Known kinds of fault that a case file cannot express.
#include "aclnnop/aclnn_index_select.h"
#include "support/tensor.h"

#include <string.h>

static tensor vector_of(tr_dtype dtype, int64_t count, const int64_t *value)
{
    tensor t = tensor_new(DENSE(dtype, count));
    for (int64_t i = 0; i < count; i++)
        tensor_set(&t, i, tr_integer(value[i]));
    return t;
}

// Five pages are touched, in 4 GiB of address space.
static void offsets_beyond_32_bits(void **state)
{
    (void)state;
    void *storage;
    assert_ok(aclrtMalloc(&storage, (4ULL << 30) + 2, ACL_MEM_MALLOC_NORMAL_ONLY));
    tr_view rows = DENSE(TR_I8, 5, 2);
    rows.stride[0] = 1 << 30;
    tensor self = tensor_over(rows, storage);
    for (int64_t row = 0; row < 5; row++) {
        tensor_set(&self, 2 * row, tr_integer(row + 1));
        tensor_set(&self, 2 * row + 1, tr_integer(-(row + 1)));
    }
    tensor index = vector_of(TR_I32, 3, (int64_t[]){4, 2, 1});
    tensor out = tensor_new(DENSE(TR_I8, 3, 2));

    assert_ok(RUN_OP(NULL, aclnnIndexSelect, self.acl, 0, index.acl, out.acl));
    assert_memory_equal(out.data, ((int8_t[]){5, -5, 3, -3, 2, -2}), 6);

    tensor_free(self);
    tensor_free(index);
    tensor_free(out);
    assert_ok(aclrtFree(storage));
}

static void a_bad_index_is_reported_once_and_the_stream_goes_on(void **state)
{
    (void)state;
    static const int64_t bad[] = {3, -1, -4, (1LL << 32) + 1, INT64_MAX, INT64_MIN};
    aclrtStream stream, other;
    assert_ok(aclrtCreateStream(&stream));
    assert_ok(aclrtCreateStream(&other));
    tensor self = vector_of(TR_I32, 3, (int64_t[]){10, 20, 30});
    tensor index = vector_of(TR_I64, 2, (int64_t[]){0, 0}), out = tensor_new(DENSE(TR_I32, 2));

    for (size_t i = 0; i < TR_COUNT_OF(bad); i++) {
        tensor_set(&index, 1, tr_integer(bad[i]));
        uint64_t workspace;
        aclOpExecutor *executor;
        assert_ok(aclnnIndexSelectGetWorkspaceSize(self.acl, 0, index.acl, out.acl, &workspace,
                                                   &executor));
        assert_ok(aclnnIndexSelect(NULL, workspace, executor, stream));
        assert_ok(aclrtSynchronizeStream(other));
        assert_int_equal(aclrtSynchronizeStream(stream), 507035);
        assert_non_null(strstr(aclGetRecentErrMsg(), "aclnnIndexSelect"));
        assert_ok(aclrtSynchronizeStream(stream));
        assert_true(only_elements_were_written(&out));

        tensor_set(&index, 1, tr_integer(2));
        assert_ok(RUN_OP(stream, aclnnIndexSelect, self.acl, 0, index.acl, out.acl));
        assert_memory_equal(out.data, ((int32_t[]){10, 30}), 8);
    }

    tensor_free(self);
    tensor_free(index);
    tensor_free(out);
    assert_ok(aclrtDestroyStream(stream));
    assert_ok(aclrtDestroyStream(other));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_beyond_32_bits),
        cmocka_unit_test(a_bad_index_is_reported_once_and_the_stream_goes_on),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
