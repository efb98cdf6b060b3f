#include "runtime/checks.h"

typedef aclnnStatus axes_getter(const aclTensor *, int64_t **, uint64_t *);

static void assert_axes(axes_getter *get, const aclTensor *t, const int64_t *want, uint64_t count)
{
    int64_t *axes;
    uint64_t got;
    assert_ok(get(t, &axes, &got));
    assert_int_equal(got, count);
    assert_memory_equal(axes, want, count * sizeof *axes);
    release_axes(axes);
}

static aclTensor *bare_tensor(void)
{
    return aclCreateTensor(NULL, 0, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL);
}

TEST(a_tensor_keeps_copies_of_its_arguments)
{
    int64_t shape[] = {2, 3}, stride[] = {-7, 2}, storage[] = {40};
    aclTensor *t =
        aclCreateTensor(shape, 2, ACL_BF16, stride, 9, ACL_FORMAT_NCL, storage, 1, shape);
    shape[0] = stride[0] = storage[0] = 0;
    assert_axes(aclGetViewShape, t, (int64_t[]){2, 3}, 2);
    assert_axes(aclGetViewStrides, t, (int64_t[]){-7, 2}, 2);
    assert_axes(aclGetStorageShape, t, (int64_t[]){40}, 1);

    int64_t offset;
    aclFormat format;
    aclDataType type;
    void *data;
    assert_ok(aclGetViewOffset(t, &offset));
    assert_ok(aclGetFormat(t, &format));
    assert_ok(aclGetDataType(t, &type));
    assert_ok(aclGetRawTensorAddr(t, &data));
    assert_true(offset == 9 && format == ACL_FORMAT_NCL && type == ACL_BF16 && data == shape);
    assert_ok(aclSetRawTensorAddr(t, stride));
    assert_ok(aclGetRawTensorAddr(t, &data));
    assert_ptr_equal(data, stride);
    assert_refused(aclGetViewOffset(t, NULL), TR_NULL_ARGUMENT, "offset is null");
    assert_ok(aclDestroyTensor(t));
}

TEST(null_strides_are_row_major)
{
    aclTensor *t = bare_tensor();
    assert_ok(
        aclInitTensor(t, (int64_t[]){2, 3, 4}, 3, ACL_INT8, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL));
    assert_axes(aclGetViewStrides, t, (int64_t[]){12, 4, 1}, 3);
    assert_ok(aclDestroyTensor(t));
}

TEST(a_tensor_is_judged_when_it_is_used)
{
    const int64_t ones[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    const int64_t vast[] = {INT64_MAX, INT64_MAX, INT64_MAX};
    tensor good = counting(1, 0);
    const struct {
        aclTensor *acl;
        const char *cause;
    } bad[] = {
        {aclCreateTensor(ones, 9, ACL_FLOAT, ones, 0, ACL_FORMAT_ND, ones, 9, good.data), "rank 9"},
        {aclCreateTensor(ones, 1, ACL_DT_UNDEFINED, ones, 0, ACL_FORMAT_ND, ones, 1, good.data),
         "dtype"},
        {aclCreateTensor(vast, 3, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, ones, 1, good.data), "2^63"},
        {aclCreateTensor(ones, 1, ACL_FLOAT, ones, 0, ACL_FORMAT_ND, ones, 1, NULL),
         "address is null"},
    };
    for (size_t i = 0; i < TR_COUNT_OF(bad); i++) {
        assert_refused(RUN_OP(NULL, aclnnMul, bad[i].acl, good.acl, good.acl), TR_INVALID,
                       bad[i].cause);
        assert_ok(aclDestroyTensor(bad[i].acl));
    }
    tensor_free(good);
}

TEST(creation_refuses_what_it_cannot_copy)
{
    assert_refused(aclCreateTensor(NULL, 2, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL), NULL,
                   "viewDims is null");
    assert_refused(aclCreateScalar(NULL, ACL_FLOAT), NULL, "value is null");
    assert_refused(aclCreateIntArray(NULL, 1), NULL, "value is null");
    assert_refused(aclCreateIntArray(&(int64_t){0}, UINT64_MAX), NULL, "at most");
}

TEST(arrays_know_their_sizes)
{
    static const int64_t ints[1000];
    static const float floats[1000];
    static const bool bools[1000];
    for (uint64_t size = 0; size <= 1000; size += 8) {
        aclIntArray *i = aclCreateIntArray(ints, size);
        aclFloatArray *f = aclCreateFloatArray(floats, size);
        aclBoolArray *b = aclCreateBoolArray(bools, size);
        uint64_t got[3];
        assert_ok(aclGetIntArraySize(i, &got[0]));
        assert_ok(aclGetFloatArraySize(f, &got[1]));
        assert_ok(aclGetBoolArraySize(b, &got[2]));
        assert_true(got[0] == size && got[1] == size && got[2] == size);
        assert_ok(aclDestroyIntArray(i));
        assert_ok(aclDestroyFloatArray(f));
        assert_ok(aclDestroyBoolArray(b));
    }
}

TEST(a_list_destroys_its_members)
{
    const aclTensor *twice = bare_tensor();
    aclTensorList *tensors = aclCreateTensorList((const aclTensor *[]){twice, NULL, twice}, 3);
    aclScalarList *scalars =
        aclCreateScalarList((const aclScalar *[]){aclCreateScalar(&(double){1}, ACL_DOUBLE)}, 1);
    uint64_t size;
    assert_ok(aclGetTensorListSize(tensors, &size));
    assert_int_equal(size, 3);
    assert_ok(aclGetScalarListSize(scalars, &size));
    assert_int_equal(size, 1);
    assert_ok(aclDestroyTensorList(tensors));
    assert_ok(aclDestroyScalarList(scalars));
    assert_int_equal(tr_live_handles(TR_HANDLE_TENSOR) + tr_live_handles(TR_HANDLE_SCALAR), 0);
}

TEST(a_list_spares_a_new_tensor_at_a_dead_members_address)
{
    const aclTensor *member = bare_tensor();
    aclTensorList *list = aclCreateTensorList(&member, 1);
    assert_ok(aclDestroyTensor(member));
    aclTensor *newcomer = bare_tensor();
    assert_ptr_equal(newcomer, member);
    assert_ok(aclDestroyTensorList(list));
    assert_ok(aclDestroyTensor(newcomer));
}

TEST(dead_and_mistaken_descriptors_are_refused)
{
    tensor good = counting(1, 0);
    aclTensor *dead = bare_tensor();
    aclIntArray *array = aclCreateIntArray((int64_t[100]){0}, 100);
    assert_refused(aclDestroyTensor((aclTensor *)array), TR_INVALID, "not a live aclTensor");
    assert_ok(aclDestroyTensor(dead));
    assert_ok(aclDestroyIntArray(array));
    assert_refused(aclDestroyTensor(dead), TR_INVALID, "not a live aclTensor");
    assert_refused(aclDestroyIntArray(array), TR_INVALID, "not a live aclIntArray");
    assert_refused(RUN_OP(NULL, aclnnMul, good.acl, dead, good.acl), TR_INVALID,
                   "other is not a live");
    assert_ok(aclDestroyTensor(NULL));
    assert_ok(aclDestroyTensorList(NULL));
    tensor_free(good);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tensor_keeps_copies_of_its_arguments),
        cmocka_unit_test(null_strides_are_row_major),
        cmocka_unit_test(a_tensor_is_judged_when_it_is_used),
        cmocka_unit_test(creation_refuses_what_it_cannot_copy),
        cmocka_unit_test(arrays_know_their_sizes),
        cmocka_unit_test(a_list_destroys_its_members),
        cmocka_unit_test(a_list_spares_a_new_tensor_at_a_dead_members_address),
        cmocka_unit_test(dead_and_mistaken_descriptors_are_refused),
        cmocka_unit_test(no_handle_is_left),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
