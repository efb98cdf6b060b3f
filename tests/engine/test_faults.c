// Known kinds of fault, through the C interface. tests/cases has those that suit a table.
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_clamp.h"
#include "aclnnop/aclnn_copy.h"
#include "aclnnop/aclnn_index_select.h"
#include "aclnnop/aclnn_mul.h"
#include "aclnnop/aclnn_upsample_nearest_2d.h"
#include "support/tensor.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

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

static void waiting_for_an_event_reports_a_bad_index(void **state)
{
    (void)state;
    tensor self = vector_of(TR_I32, 3, (int64_t[]){10, 20, 30});
    tensor index = vector_of(TR_I64, 1, (int64_t[]){9}), out = tensor_new(DENSE(TR_I32, 1));
    aclrtEvent done;
    uint64_t workspace;
    aclOpExecutor *executor;
    assert_ok(aclrtCreateEvent(&done));
    assert_ok(
        aclnnIndexSelectGetWorkspaceSize(self.acl, 0, index.acl, out.acl, &workspace, &executor));
    assert_ok(aclnnIndexSelect(NULL, workspace, executor, NULL));
    assert_ok(aclrtRecordEvent(done, NULL));

    assert_int_equal(aclrtSynchronizeEvent(done), 507035);
    assert_non_null(strstr(aclGetRecentErrMsg(), "index 9"));
    assert_ok(aclrtSynchronizeStream(NULL));

    assert_ok(aclrtDestroyEvent(done));
    tensor_free(self);
    tensor_free(index);
    tensor_free(out);
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    assert_ok(getrusage(RUSAGE_SELF, &usage));
    return usage.ru_maxrss;
}

// x[1:, 0] = x[:-1, 0], where x is 512 MiB and only one page of each row is ever touched.
static void shifting_a_column_costs_no_memory_for_the_gaps(void **state)
{
    (void)state;
    enum { ROWS = 512, ROW_BYTES = 1 << 20 };
    char *storage;
    assert_ok(aclrtMalloc((void **)&storage, (size_t)ROWS * ROW_BYTES, ACL_MEM_MALLOC_NORMAL_ONLY));
    madvise(storage, (size_t)ROWS * ROW_BYTES, MADV_NOHUGEPAGE);
    for (int64_t row = 0; row < ROWS; row++)
        storage[row * ROW_BYTES] = (char)(row % 100);
    tr_view column = DENSE(TR_I8, ROWS - 1);
    column.stride[0] = ROW_BYTES;
    tensor from = tensor_over(column, storage), to = tensor_over(column, storage + ROW_BYTES);

    long before = peak_kilobytes();
    assert_ok(RUN_OP(NULL, aclnnInplaceCopy, to.acl, from.acl));
    assert_in_range(peak_kilobytes() - before, 0, 128 << 10);
    for (int64_t row = 1; row < ROWS; row++)
        assert_int_equal(storage[row * ROW_BYTES], (row - 1) % 100);

    tensor_free(from);
    tensor_free(to);
    assert_ok(aclrtFree(storage));
}

// Long enough for the vector loops, with a ragged end.
static void a_bf16_nan_stays_one(void **state)
{
    (void)state;
    enum { COUNT = 41 };
    tensor x = tensor_new(DENSE(TR_BF16, COUNT)), out = tensor_new(DENSE(TR_BF16, COUNT));
    uint32_t all_ones = UINT32_MAX;
    aclScalar *nan = aclCreateScalar(&all_ones, ACL_FLOAT);
    for (int64_t i = 0; i < COUNT; i++)
        tensor_set(&x, i, tr_real(1));

    assert_ok(RUN_OP(NULL, aclnnClampMin, x.acl, nan, out.acl));
    for (int64_t i = 0; i < COUNT; i++)
        assert_true(isnan(tensor_get(&out, i).re));
    assert_ok(RUN_OP(NULL, aclnnMuls, x.acl, nan, out.acl));
    for (int64_t i = 0; i < COUNT; i++)
        assert_true(isnan(tensor_get(&out, i).re));

    assert_ok(aclDestroyScalar(nan));
    tensor_free(x);
    tensor_free(out);
}

static void a_float_alpha_wraps_with_the_integers(void **state)
{
    (void)state;
    tensor ten = vector_of(TR_U32, 1, (int64_t[]){10}),
           three = vector_of(TR_U32, 1, (int64_t[]){3});
    aclScalar *minus_one = aclCreateScalar(&(float){-1}, ACL_FLOAT);
    assert_ok(RUN_OP(NULL, aclnnInplaceAdd, ten.acl, three.acl, minus_one));
    assert_int_equal(tensor_get(&ten, 0).bits, 7);
    assert_ok(aclDestroyScalar(minus_one));
    tensor_free(ten);
    tensor_free(three);
}

static void a_channels_last_tag_is_not_read_as_channels_first(void **state)
{
    (void)state;
    tensor x = tensor_new(DENSE(TR_F32, 1, 2, 2, 2));
    aclTensor *tagged = aclCreateTensor(x.view.shape, 4, ACL_FLOAT, x.view.stride, 0,
                                        ACL_FORMAT_NHWC, NULL, 0, x.data);
    aclIntArray *size = aclCreateIntArray((int64_t[]){2, 2}, 2);
    uint64_t workspace;
    aclOpExecutor *executor;
    assert_int_equal(
        aclnnUpsampleNearest2dGetWorkspaceSize(tagged, size, x.acl, &workspace, &executor), 161002);
    assert_non_null(strstr(aclGetRecentErrMsg(), "channels are not axis 1"));
    assert_ok(RUN_OP(NULL, aclnnInplaceCopy, x.acl, tagged));
    assert_ok(aclDestroyIntArray(size));
    assert_ok(aclDestroyTensor(tagged));
    tensor_free(x);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shifting_a_column_costs_no_memory_for_the_gaps),
        cmocka_unit_test(offsets_beyond_32_bits),
        cmocka_unit_test(waiting_for_an_event_reports_a_bad_index),
        cmocka_unit_test(a_bf16_nan_stays_one),
        cmocka_unit_test(a_channels_last_tag_is_not_read_as_channels_first),
        cmocka_unit_test(a_float_alpha_wraps_with_the_integers),
        cmocka_unit_test(a_bad_index_is_reported_once_and_the_stream_goes_on),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
