// Arrays of bools and floats and lists of scalars reach a planning function on both routes.
#include "support/testing.h"

#include "ops/call.h"
#include "runtime/executor.h"

enum { ITEMS = 2 };
static double seen[3][ITEMS];

static tr_status plan_noting(tr_plan *p, const tr_arg *arg)
{
    for (int i = 0; i < ITEMS; i++) {
        seen[0][i] = arg[0].bools.value[i];
        seen[1][i] = arg[1].floats.value[i];
        seen[2][i] = tr_value_of(p, &arg[2].list.view[i]).re;
    }
    return TR_OK;
}

static const tr_param params[] = {
    {"flags", .kind = TR_PARAM_BOOLS, .least = ITEMS, .most = ITEMS, .fallback = "[true,false]"},
    {"scales", .kind = TR_PARAM_FLOATS, .least = ITEMS, .most = ITEMS, .fallback = "[0.5,-2]"},
    {"numbers", .kind = TR_PARAM_SCALARS, .dtypes = TR_SIGNED | TR_FLOATS},
};
static const tr_op op = {.name = "Noting", .param = params, .params = 3, .plan = plan_noting};

static void assert_seen(const double wanted[3][ITEMS])
{
    assert_memory_equal(seen, wanted, sizeof seen);
}

static void descriptors_are_read_and_checked(void **state)
{
    (void)state;
    const aclScalar *numbers[] = {aclCreateScalar(&(int8_t){-3}, ACL_INT8),
                                  aclCreateScalar(&(float){1.5F}, ACL_FLOAT)};
    tr_value value[] = {{.bools = aclCreateBoolArray((bool[]){false, true}, ITEMS)},
                        {.floats = aclCreateFloatArray((float[]){0.25F, 4}, ITEMS)},
                        {.scalars = aclCreateScalarList(numbers, ITEMS)}};
    uint64_t workspace;
    aclOpExecutor *executor;
    assert_ok(tr_prepare(&op, value, &workspace, &executor));
    assert_ok(aclDestroyAclOpExecutor(executor));
    assert_seen((const double[3][ITEMS]){{0, 1}, {0.25, 4}, {-3, 1.5}});

    tr_value swapped[] = {value[1], value[0], value[2]};
    assert_int_not_equal(tr_prepare(&op, swapped, &workspace, &executor), TR_OK);
    assert_ok(aclDestroyBoolArray(value[0].bools));
    assert_ok(aclDestroyFloatArray(value[1].floats));
    assert_ok(aclDestroyScalarList(value[2].scalars));
}

static tr_status plan_by_name(const toprope_attr *attr, int attrs)
{
    tr_call call;
    tr_plan plan;
    TR_TRY(tr_begin_call(&call, &op, 0, 0));
    TR_TRY(tr_plan_call(&plan, &call, attr, attrs));
    tr_plan_release(&plan);
    return TR_OK;
}

static void attributes_are_converted_and_checked(void **state)
{
    (void)state;
    toprope_attr attr[] = {
        {"numbers", TOPROPE_ATTR_FLOATS, .floats = (float[]){1.5F, 8}, .count = ITEMS},
        {"scales", TOPROPE_ATTR_INTS, .ints = (int64_t[]){3, 4}, .count = ITEMS},
        {"flags", TOPROPE_ATTR_BOOLS, .bools = (uint8_t[]){0, 7}, .count = ITEMS},
    };
    assert_ok(plan_by_name(attr, 1));
    assert_seen((const double[3][ITEMS]){{1, 0}, {0.5, -2}, {1.5, 8}});
    assert_ok(plan_by_name(attr, 3));
    assert_seen((const double[3][ITEMS]){{0, 1}, {3, 4}, {1.5, 8}});
    attr[2].count = 1;
    assert_int_equal(plan_by_name(attr, 3), TR_INVALID);
    attr[1].kind = TOPROPE_ATTR_BOOLS;
    assert_int_equal(plan_by_name(attr, 2), ACL_ERROR_OP_ATTR_NOT_MATCH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(descriptors_are_read_and_checked),
                                       cmocka_unit_test(attributes_are_converted_and_checked)};
    return cmocka_run_group_tests(tests, open_device, close_device);
}
