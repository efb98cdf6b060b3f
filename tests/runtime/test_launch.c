// Executors, and what a launch checks and provides.
#include "runtime/checks.h"

#include "aclnnop/aclnn_gather_v2.h"
#include "plan/steps/map.h"
#include "runtime/executor.h"
#include "runtime/launch.h"

TEST(phase_one_copies_its_arguments_and_phase_two_consumes_the_executor)
{
    tensor x = counting(3, 1);
    tensor alias = tensor_over(x.view, x.data);
    aclScalar *ten = aclCreateScalar(&(float){10}, ACL_FLOAT);
    uint64_t workspace;
    aclOpExecutor *executor;
    assert_refused(aclnnInplaceAddGetWorkspaceSize(alias.acl, alias.acl, ten, NULL, &executor),
                   TR_NULL_ARGUMENT, "workspaceSize is null");
    assert_ok(aclnnInplaceAddGetWorkspaceSize(alias.acl, alias.acl, ten, &workspace, &executor));
    tensor_free(alias);
    assert_ok(aclDestroyScalar(ten));
    assert_holds(x, 1, 2, 3);

    assert_refused(aclnnMul(NULL, 0, executor, NULL), TR_INVALID, "made by aclnnInplaceAdd");
    assert_ok(aclnnInplaceAdd(NULL, 0, executor, NULL));
    assert_refused(aclnnInplaceAdd(NULL, 0, executor, NULL), TR_INVALID, "run or destroyed");
    assert_refused(aclDestroyAclOpExecutor(executor), TR_INVALID, "run or destroyed");
    assert_refused(aclnnInplaceAdd(NULL, 0, NULL, NULL), TR_NULL_ARGUMENT, "executor is null");
    assert_holds(x, 11, 22, 33);
    tensor_free(x);
}

TEST(a_repeatable_executor_is_rebound)
{
    tensor a = counting(2, 1), b = counting(2, 10), c = counting(2, 100), out = counting(2, 0);
    aclOpExecutor *executor = plan_mul(a, a, out);
    assert_ok(aclSetAclOpExecutorRepeatable(executor));
    assert_ok(aclSetTensorAddr(executor, 1, NULL, b.data));
    assert_ok(aclnnMul(NULL, 0, executor, NULL));
    assert_holds(out, 10, 22);

    assert_ok(AclSetInputTensorAddr(executor, 0, NULL, c.data));
    assert_ok(aclSetOutputTensorAddr(executor, 0, out.acl, a.data));
    assert_ok(aclnnMul(NULL, 0, executor, NULL));
    assert_holds(a, 1000, 1111);
    assert_holds(out, 10, 22);
    void *address;
    assert_ok(aclGetRawTensorAddr(out.acl, &address));
    assert_ptr_equal(address, a.data);

    assert_refused(aclSetTensorAddr(executor, 3, NULL, a.data), TR_INVALID, "no tensor 3");
    assert_refused(aclSetInputTensorAddr(executor, 2, NULL, a.data), TR_INVALID, "no input 2");
    assert_refused(aclSetDynamicTensorAddr(executor, 0, 0, NULL, a.data), TR_INVALID, "not a list");
    assert_ok(AclSetTensorAddr(executor, 2, NULL, &address));
    assert_refused(aclnnMul(NULL, 0, executor, NULL), TR_INVALID, "not in live memory");
    assert_ok(aclDestroyAclOpExecutor(executor));
    tensor_free(a), tensor_free(b), tensor_free(c), tensor_free(out);
}

// An operator of the test's own: out[i] = list[i][0].
static tr_status plan_firsts(tr_plan *p, const tr_arg *arg)
{
    for (int i = 0; i < arg[0].list.count; i++) {
        tr_view place = tr_slice(arg[1].view, 0, i, 1, 1);
        TR_TRY(tr_assign(p, &place, &arg[0].list.view[i]));
    }
    return TR_OK;
}

TEST(a_member_of_a_long_list_is_rebound)
{
    enum { MEMBERS = 100 };
    static const tr_param params[] = {{.name = "list", .kind = TR_PARAM_LIST, .dtypes = TR_FLOATS},
                                      {.name = "out", .kind = TR_PARAM_OUT, .dtypes = TR_FLOATS}};
    static const tr_op op = {.name = "Firsts", .param = params, .params = 2, .plan = plan_firsts};
    tensor source = counting(MEMBERS, 0), out = counting(MEMBERS, -500);
    const aclTensor *member[MEMBERS];
    for (int i = 0; i < MEMBERS; i++)
        member[i] = tensor_over(DENSE(TR_F32, 1), tensor_at(&source, i)).acl;
    aclTensorList *list = aclCreateTensorList(member, MEMBERS);

    uint64_t workspace;
    aclOpExecutor *executor;
    assert_ok(
        tr_prepare(&op, (tr_value[]){{.list = list}, {.tensor = out.acl}}, &workspace, &executor));
    assert_ok(aclSetDynamicInputTensorAddr(executor, 0, 70, list, tensor_at(&source, 5)));
    assert_refused(AclSetDynamicTensorAddr(executor, 0, MEMBERS, list, source.data), TR_INVALID,
                   "no member 100");
    assert_refused(aclSetDynamicOutputTensorAddr(executor, 0, 0, NULL, out.data), TR_INVALID,
                   "not a list");
    assert_refused(aclSetTensorAddr(executor, 0, NULL, out.data), TR_INVALID, "is a list");
    assert_ok(tr_execute(NULL, 0, executor, NULL, &op));
    for (int i = 0; i < MEMBERS; i++)
        assert_true(tensor_get(&out, i).re == (i == 70 ? 5 : i));
    assert_ok(aclDestroyTensorList(list));
    tensor_free(source), tensor_free(out);
}

static aclError square_view(void *data, int64_t offset, int64_t stride, tensor out)
{
    tr_view view = DENSE(TR_F32, 4);
    view.offset = offset;
    view.stride[0] = stride;
    tensor x = tensor_over(view, data);
    aclError status = launch_mul(x, x, out, NULL);
    tensor_free(x);
    return status;
}

TEST(views_are_checked_against_the_real_allocation)
{
    float *block;
    float ordinary[4] = {0};
    tensor out = counting(4, 1);
    assert_ok(aclrtMalloc((void **)&block, 8 * sizeof(float), ACL_MEM_MALLOC_HUGE_FIRST));
    for (int i = 0; i < 8; i++)
        block[i] = (float)i;

    assert_ok(square_view(block + 8, -1, -1, out));
    assert_holds(out, 49, 36, 25, 16);
    assert_ok(square_view(block + 2, 2, 1, out));
    assert_refused(square_view(block + 2, 3, 1, out), TR_INVALID, "self [4] needs bytes [12, 28)");
    assert_refused(square_view(block, 2, -1, out), TR_INVALID, "has only [0, 32)");
    assert_refused(square_view(block, (float *)out.data - block, 1, out), TR_INVALID, "has only");
    assert_refused(square_view(ordinary, 0, 1, out), TR_INVALID, "not in live memory");
    assert_ok(aclrtFree(block));
    assert_refused(square_view(block, 0, 1, out), TR_INVALID, "not in live memory");
    assert_holds(out, 16, 25, 36, 49);
    tensor_free(out);
}

TEST(an_empty_tensor_needs_no_memory)
{
    tensor empty = tensor_over(DENSE(TR_F32, 0, 3), NULL);
    assert_ok(launch_mul(empty, empty, empty, NULL));
    tensor_free(empty);
}

TEST(an_overlapped_input_is_read_before_any_write)
{
    tensor x = counting(8, 0);
    tensor reversed = tensor_over(tr_flip(&x.view, 0), x.data);
    assert_ok(launch_mul(reversed, x, x, NULL));
    assert_holds(x, 0, 6, 10, 12, 12, 10, 6, 0);

    // One with gaps, and one that is broadcast.
    tensor evens = tensor_over(tr_slice(&x.view, 0, 0, 4, 2), x.data);
    tensor tail = tensor_over(tr_slice(&x.view, 0, 4, 4, 1), x.data);
    tensor fifth = tensor_over(strided_by(DENSE(TR_F32, 4), 0), tensor_at(&x, 4));
    assert_ok(launch_mul(evens, fifth, tail, NULL));
    assert_holds(x, 0, 6, 10, 12, 0, 120, 144, 72);
    tensor_free(reversed), tensor_free(evens), tensor_free(tail), tensor_free(fifth),
        tensor_free(x);
}

TEST(bad_data_is_reported_once_by_its_own_stream)
{
    tensor x = counting(3, 10), out = counting(1, 0), index = tensor_new(DENSE(TR_I64, 1));
    aclrtStream stream;
    assert_ok(aclrtCreateStream(&stream));
    for (int by_device = 0; by_device < 2; by_device++) {
        for (int64_t bad = 7; bad <= 8; bad++) {
            uint64_t workspace;
            aclOpExecutor *executor;
            tensor_set(&index, 0, tr_integer(bad));
            assert_ok(
                aclnnGatherV2GetWorkspaceSize(x.acl, 0, index.acl, out.acl, &workspace, &executor));
            assert_ok(aclnnGatherV2(NULL, 0, executor, stream));
        }
        assert_ok(aclrtSynchronizeStream(NULL));
        assert_refused(by_device ? aclrtSynchronizeDevice() : aclrtSynchronizeStream(stream),
                       ACL_ERROR_RT_VECTOR_CORE_EXCEPTION,
                       "aclnnGatherV2: index 7 is out of range [0, 3)");
        assert_ok(aclrtSynchronizeStream(stream));
    }
    assert_ok(aclrtDestroyStream(stream));
    assert_refused(launch_mul(x, x, x, stream), BAD_HANDLE, "not a live aclrtStream");
    tensor_free(x), tensor_free(out), tensor_free(index);
}

// out = {5, 6}, by way of a constant and a temporary.
static void plan_relay(tr_plan *p)
{
    tr_view out = DENSE(TR_F32, 2), constant = out, temporary = out;
    tr_plan_init(p, "Relay");
    assert_non_null(tr_add_slot(p, "out"));
    assert_ok(tr_set_slot_view(p, 0, &out));
    assert_ok(tr_constant(p, &constant, (float[]){5, 6}));
    assert_ok(tr_temporary(p, &temporary));
    assert_ok(tr_assign(p, &temporary, &constant));
    assert_ok(tr_assign(p, &p->slot[0]->view, &temporary));
}

TEST(a_tool_runs_a_plan_on_its_own_memory)
{
    tr_plan p;
    plan_relay(&p);
    const char *const names[] = {"cpu", "reference"};
    for (size_t i = 0; i < TR_COUNT_OF(names); i++) {
        const tr_backend *backend;
        int devices;
        assert_ok(tr_open_backend(names[i], "test", &backend, &devices));
        float out[2] = {0};
        assert_ok(tr_run_plan(backend, &p, (void *[]){out, NULL, NULL}));
        assert_memory_equal(out, ((float[]){5, 6}), sizeof out);
    }
    tr_plan_release(&p);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(phase_one_copies_its_arguments_and_phase_two_consumes_the_executor),
        cmocka_unit_test(a_repeatable_executor_is_rebound),
        cmocka_unit_test(a_member_of_a_long_list_is_rebound),
        cmocka_unit_test(views_are_checked_against_the_real_allocation),
        cmocka_unit_test(an_empty_tensor_needs_no_memory),
        cmocka_unit_test(an_overlapped_input_is_read_before_any_write),
        cmocka_unit_test(bad_data_is_reported_once_by_its_own_stream),
        cmocka_unit_test(a_tool_runs_a_plan_on_its_own_memory),
        cmocka_unit_test(no_handle_is_left),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
