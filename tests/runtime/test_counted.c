// Outputs whose shape depends on data: what the second phase does to the client's descriptor.
#include "runtime/checks.h"

#include "aclnnop/aclnn_masked_select.h"
#include "aclnnop/aclnn_nonzero_v2.h"
#include "ops/call.h"

static void set_flags(const tensor *mask, unsigned bits)
{
    for (int64_t i = 0; i < tr_count(&mask->view); i++)
        tensor_set(mask, i, tr_integer(bits >> i & 1));
}

// Selects from 1, 2, 3, 4 into a vector that holds 10, 11, 12, 13.
typedef struct {
    tensor x, mask, out;
    aclOpExecutor *executor;
} selection;

static selection plan_selection(unsigned bits)
{
    selection s = {counting(4, 1), tensor_new(DENSE(TR_BOOL, 4)), counting(4, 10), NULL};
    set_flags(&s.mask, bits);
    uint64_t workspace;
    assert_ok(
        aclnnMaskedSelectGetWorkspaceSize(s.x.acl, s.mask.acl, s.out.acl, &workspace, &s.executor));
    return s;
}

static void free_selection(selection s)
{
    tensor_free(s.x), tensor_free(s.mask), tensor_free(s.out);
}

static int64_t length_of(const aclTensor *vector)
{
    assert_int_equal(vector->rank, 1);
    return vector->view.shape[0];
}

TEST(each_launch_gives_the_descriptor_its_count_and_leaves_the_rest_alone)
{
    selection s = plan_selection(0x4);
    assert_ok(aclSetAclOpExecutorRepeatable(s.executor));
    assert_int_equal(length_of(s.out.acl), 4);
    assert_ok(aclnnMaskedSelect(NULL, 0, s.executor, NULL));
    assert_int_equal(length_of(s.out.acl), 1);
    assert_holds(s.out, 3, 11, 12, 13);

    set_flags(&s.mask, 0xb);
    assert_ok(aclnnMaskedSelect(NULL, 0, s.executor, NULL));
    assert_int_equal(length_of(s.out.acl), 3);
    assert_holds(s.out, 1, 2, 4, 13);

    set_flags(&s.mask, 0);
    assert_ok(aclnnMaskedSelect(NULL, 0, s.executor, NULL));
    assert_int_equal(length_of(s.out.acl), 0);
    assert_ok(aclDestroyAclOpExecutor(s.executor));
    free_selection(s);
}

TEST(a_later_descriptor_at_the_same_address_keeps_its_shape)
{
    selection s = plan_selection(0x3);
    const aclTensor *destroyed = s.out.acl;
    assert_ok(aclDestroyTensor(destroyed));
    s.out.acl = tensor_over(s.out.view, s.out.data).acl;
    assert_ptr_equal(s.out.acl, destroyed);
    assert_ok(aclnnMaskedSelect(NULL, 0, s.executor, NULL));
    assert_int_equal(length_of(s.out.acl), 4);
    assert_holds(s.out, 1, 2, 12, 13);
    free_selection(s);
}

TEST(a_descriptor_that_was_set_up_again_keeps_its_shape)
{
    selection s = plan_selection(0x3);
    assert_ok(aclInitTensor(s.out.acl, (int64_t[]){3}, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL,
                            0, s.out.data));
    assert_ok(aclnnMaskedSelect(NULL, 0, s.executor, NULL));
    assert_int_equal(length_of(s.out.acl), 3);
    free_selection(s);
}

TEST(entries_along_a_later_axis_close_up)
{
    tensor mask = tensor_new(DENSE(TR_BOOL, 2, 2)), out = tensor_new(DENSE(TR_I64, 2, 4));
    set_flags(&mask, 0xe);
    uint64_t workspace;
    aclOpExecutor *executor;
    assert_ok(aclnnNonzeroV2GetWorkspaceSize(mask.acl, out.acl, &workspace, &executor));
    assert_ok(aclnnNonzeroV2(NULL, 0, executor, NULL));
    assert_ok(aclrtSynchronizeStream(NULL));
    assert_int_equal(out.acl->view.shape[1], 3);
    assert_int_equal(out.acl->view.stride[0], 3);
    assert_holds(out, 0, 1, 1, 1, 0, 1);
    tensor_free(mask), tensor_free(out);
}

TEST(a_capture_refuses_it_and_goes_on)
{
    aclrtStream stream;
    aclmdlRI model;
    selection s = plan_selection(0x1);
    assert_ok(aclrtCreateStream(&stream));
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL));
    assert_refused(aclnnMaskedSelect(NULL, 0, s.executor, stream), ACL_ERROR_RT_STREAM_CAPTURED,
                   "data decides the shape of out, so it cannot run during a capture");
    assert_ok(aclmdlRICaptureEnd(stream, &model));
    assert_int_equal(length_of(s.out.acl), 4);
    assert_holds(s.out, 10, 11, 12, 13);
    assert_ok(aclmdlRIDestroy(model));
    assert_ok(aclrtDestroyStream(stream));
    free_selection(s);
}

TEST(graphs_and_calls_by_name_refuse_it)
{
    static tr_call call;
    tr_view vector = DENSE(TR_F32, 4), flags = DENSE(TR_BOOL, 4);
    assert_ok(tr_begin_call(&call, tr_find_op("aclnnMaskedSelect"), 2, 1));
    call.input[0] = call.output[0] = tr_describe(&vector, NULL);
    call.input[1] = tr_describe(&flags, NULL);
    tr_plan p;
    assert_refused(tr_plan_call(&p, &call, NULL, 0), TR_INVALID, "by name or in a graph");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_launch_gives_the_descriptor_its_count_and_leaves_the_rest_alone),
        cmocka_unit_test(a_later_descriptor_at_the_same_address_keeps_its_shape),
        cmocka_unit_test(a_descriptor_that_was_set_up_again_keeps_its_shape),
        cmocka_unit_test(entries_along_a_later_axis_close_up),
        cmocka_unit_test(a_capture_refuses_it_and_goes_on),
        cmocka_unit_test(graphs_and_calls_by_name_refuse_it),
        cmocka_unit_test(no_handle_is_left),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
