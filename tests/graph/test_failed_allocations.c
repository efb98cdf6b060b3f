// Each request for memory that a graph makes fails in turn. The call must say so and leak nothing.
#include "engine/watched/watch.h"
#include "graph/forms.h"

#include <stdio.h>

enum { NODES = 300, LENGTH = 5000 };

static aclError build_and_run(toprope_graph *g, int32_t *data)
{
    toprope_tensor x = {ACL_INT32, 1, {LENGTH}, data, LENGTH * sizeof *data};
    TR_TRY(toprope_graph_add_input(g, "0", &x));
    TR_TRY(toprope_graph_add_constant(g, "x", &x));
    TR_TRY(toprope_graph_add_constant(g, "zero", &INTS(0)));
    TR_TRY(ADD_NODE(g, "axis", "Identity", "zero"));
    char name[16], source[16];
    for (int i = 1; i <= NODES; i++) {
        snprintf(name, sizeof name, "%d", i);
        snprintf(source, sizeof source, "%d", i - 1);
        TR_TRY(i % 3 ? ADD_NODE(g, name, "Add", source, "x")
                     : ADD_NODE(g, name, "Cumsum", source, "axis"));
    }
    TR_TRY(toprope_graph_add_output(g, name));
    toprope_tensor y = x;
    return toprope_graph_run_on_host(g, &x, 1, &y, 1);
}

static aclError attempt(void)
{
    static int32_t data[LENGTH];
    memset(data, 0, sizeof data);
    data[0] = 1;
    toprope_graph *g = new_graph();
    aclError status = build_and_run(g, data);
    assert_int_equal(data[0], status == ACL_SUCCESS ? 1 + NODES * 2 / 3 : 1);
    assert_ok(toprope_graph_destroy(g));
    return status;
}

static void each_request_fails_in_turn(void **state)
{
    (void)state;
    assert_ok(attempt()); // makes what is kept between calls
    usage before = usage_so_far();
    assert_ok(attempt());
    int64_t requests = usage_so_far().requests - before.requests;
    int64_t refusals = 0;
    for (int64_t request = 0; request < requests; request++) {
        fail_request(usage_so_far().requests + request);
        aclError status = attempt();
        if (status != ACL_SUCCESS) {
            assert_refused(status, TR_NO_MEMORY, "memory");
            refusals++;
        }
        assert_int_equal(usage_so_far().live_blocks, before.live_blocks);
    }
    assert_true(refusals > 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_request_fails_in_turn)};
    return cmocka_run_group_tests(tests, open_device, close_device);
}
