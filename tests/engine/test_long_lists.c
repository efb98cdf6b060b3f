// Lists of thousands of tensors: which inputs are copied, and rebinding a member.
#include "support/tensor.h"

#include "plan/overlap.h"
#include "runtime/executor.h"

#include "aclnnop/aclnn_foreach_neg.h"

enum { MEMBERS = 3000, LENGTH = 3, PRIME = 1009 };

// Member i is row (i * PRIME + shift) % MEMBERS, so that the addresses are in no order.
static int64_t row_of(int64_t member, int shift)
{
    return (member * PRIME + shift) % MEMBERS;
}

static aclTensorList *rows_of(const tensor *matrix, int shift)
{
    static const aclTensor *member[MEMBERS];
    for (int i = 0; i < MEMBERS; i++)
        member[i] =
            tensor_over(DENSE(TR_I32, LENGTH), tensor_at(matrix, row_of(i, shift) * LENGTH)).acl;
    return aclCreateTensorList(member, MEMBERS);
}

static tensor counting_matrix(void)
{
    tensor matrix = tensor_new(DENSE(TR_I32, MEMBERS, LENGTH));
    for (int64_t i = 0; i < tr_count(&matrix.view); i++)
        tensor_set(&matrix, i, tr_integer(i));
    return matrix;
}

static int count_copies(const tr_plan *p)
{
    static void *data[2 * MEMBERS];
    bool is_marked[2 * MEMBERS] = {0};
    assert_int_equal(p->slots, 2 * MEMBERS);
    for (int i = 0; i < p->slots; i++)
        data[i] = p->slot[i]->data;
    tr_mark_snapshots(p, data, is_marked);
    int copies = 0;
    for (int i = 0; i < p->slots; i++)
        copies += is_marked[i];
    return copies;
}

// Negates each row into the one `shift` further on. Returns how many inputs were copied.
static int negate_rows(int shift)
{
    tensor matrix = counting_matrix();
    aclTensorList *in = rows_of(&matrix, 0), *out = rows_of(&matrix, shift);
    uint64_t workspace;
    aclOpExecutor *executor;
    assert_ok(aclnnForeachNegGetWorkspaceSize(in, out, &workspace, &executor));
    int copies = count_copies(&executor->plan);
    assert_ok(finish_op(aclnnForeachNeg, executor, NULL));
    int64_t count = tr_count(&matrix.view);
    for (int64_t i = 0; i < count; i++)
        assert_int_equal(tensor_get(&matrix, (i + (int64_t)shift * LENGTH) % count).bits, -i);
    assert_ok(aclDestroyTensorList(in));
    assert_ok(aclDestroyTensorList(out));
    tensor_free(matrix);
    return copies;
}

static void only_inputs_that_are_overwritten_first_are_copied(void **state)
{
    (void)state;
    assert_int_equal(negate_rows(0), 0);
    assert_int_equal(negate_rows(MEMBERS - PRIME), 1); // each writes what the one before has read
    assert_int_equal(negate_rows(PRIME), MEMBERS - 1);
}

static void every_member_of_an_output_is_rebound(void **state)
{
    (void)state;
    tensor matrix = counting_matrix(), other = tensor_new(matrix.view);
    aclTensorList *list = rows_of(&matrix, 0);
    uint64_t workspace;
    aclOpExecutor *executor;
    assert_ok(aclnnForeachNegGetWorkspaceSize(list, list, &workspace, &executor));
    for (int i = 0; i < MEMBERS; i++)
        assert_ok(aclSetDynamicOutputTensorAddr(executor, 0, i, NULL,
                                                tensor_at(&other, row_of(i, 0) * LENGTH)));
    assert_int_equal(aclSetDynamicInputTensorAddr(executor, 0, MEMBERS, NULL, other.data),
                     TR_INVALID);
    assert_ok(finish_op(aclnnForeachNeg, executor, NULL));
    for (int64_t i = 0; i < tr_count(&matrix.view); i++) {
        assert_int_equal(tensor_get(&matrix, i).bits, i);
        assert_int_equal(tensor_get(&other, i).bits, -i);
    }
    assert_ok(aclDestroyTensorList(list));
    tensor_free(matrix), tensor_free(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_inputs_that_are_overwritten_first_are_copied),
        cmocka_unit_test(every_member_of_an_output_is_rebound),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
