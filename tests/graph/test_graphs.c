// Building, refusing, compiling and running graphs.
#include "graph/cache.h"
#include "graph/forms.h"
#include "graph/run.h"
#include "runtime/device.h"

#include <pthread.h>
#include <stdio.h>

// Adds `length` nodes that each apply `op` to the one before and to `other`, the last first.
static toprope_graph *new_chain(const char *op, toprope_tensor other, int length)
{
    toprope_graph *g = new_graph();
    assert_ok(toprope_graph_add_input(g, "0", ANYTHING));
    assert_ok(toprope_graph_add_constant(g, "other", &other));
    for (int i = length; i > 0; i--) {
        char name[16], source[16];
        snprintf(name, sizeof name, "%d", i);
        snprintf(source, sizeof source, "%d", i - 1);
        assert_ok(ADD_NODE(g, name, op, source, "other"));
        if (i == length)
            assert_ok(toprope_graph_add_output(g, name));
    }
    return g;
}

static toprope_graph_stats stats_of(toprope_graph *g, toprope_tensor feed)
{
    toprope_graph_stats stats;
    assert_ok(toprope_graph_compile(g, &feed, 1, &stats));
    return stats;
}

static void assert_gives(toprope_graph *g, const toprope_tensor *feeds, int count,
                         toprope_tensor expected)
{
    char data[64];
    toprope_tensor result = {.data = data, .bytes = sizeof data};
    assert_ok(toprope_graph_run_on_host(g, feeds, count, &result, 1));
    assert_int_equal(result.dims[0], expected.dims[0]);
    assert_memory_equal(data, expected.data, expected.bytes);
}

static void bad_structures_are_named(void **state)
{
    (void)state;
    toprope_graph *g = new_graph();
    assert_ok(toprope_graph_add_input(g, "x", ANYTHING));
    assert_refused(ADD_NODE(g, "n", "Plus", "x", "x"), ACL_ERROR_OP_NOT_FOUND, "node \"n\" (Plus)");
    assert_refused(ADD_NODE(g, "n", "Add", "x"), ACL_ERROR_OP_INPUT_NOT_MATCH,
                   "node \"n\" (Add): input x2 is missing");
    assert_refused(ADD_NODE(g, "n", "aclnnInplaceMul", "x", "x"), TR_INVALID, "self in place");
    assert_ok(ADD_NODE(g, "a", "Add", "x", "b"));
    assert_refused(toprope_graph_check(g), TR_INVALID, "no output");
    assert_ok(toprope_graph_add_output(g, "a"));
    assert_refused(toprope_graph_check(g), ACL_ERROR_OP_INPUT_NOT_MATCH,
                   "node \"a\" (Add): input x2 is missing: the graph has no node or input \"b\"");
    assert_ok(ADD_NODE(g, "b", "Identity", "a"));
    assert_refused(toprope_graph_check(g), TR_INVALID, "\"b\" (Identity): input x closes a cycle");
    assert_ok(ADD_NODE(g, "b", "Identity", "x"));
    assert_refused(toprope_graph_check(g), TR_INVALID, "two nodes are named \"b\"");
    assert_ok(toprope_graph_destroy(g));
    assert_refused(toprope_graph_check(g), ACL_ERROR_RT_INVALID_HANDLE, "not a live");
}

static void bad_feeds_and_results_are_named(void **state)
{
    (void)state;
    toprope_graph *g = new_graph();
    assert_ok(toprope_graph_add_input(g, "x", &SHAPE(ACL_FLOAT, -1)));
    assert_ok(toprope_graph_add_constant(g, "c", &FLOATS(1, 2)));
    assert_ok(ADD_NODE(g, "sum", "Add", "x", "c"));
    assert_ok(toprope_graph_add_output(g, "sum"));
    assert_ok(toprope_graph_add_output(g, "c"));
    toprope_tensor x = FLOATS(1, 2);
    toprope_tensor y[] = {FLOATS(0, 0), FLOATS(0)};
    assert_refused(toprope_graph_run_on_host(g, &x, 0, y, 2), TR_INVALID, "0 feeds, but takes 1");
    assert_refused(toprope_graph_run_on_host(g, &INTS(1, 2), 1, y, 2), TR_INVALID,
                   "feed 0 is i32[2], but input \"x\" is f32[-1]");
    assert_refused(toprope_graph_run_on_host(g, &FLOATS(1, 2, 3), 1, y, 2), TR_INVALID,
                   "node \"sum\" (Add): x2 of shape [2] does not broadcast");
    assert_refused(toprope_graph_run_on_host(g, &x, 1, y, 2), TR_INVALID,
                   "result \"c\" is f32[2] and needs 8 bytes, but its buffer has 4");
    assert_refused(toprope_graph_run_on_host(g, &x, 1, (toprope_tensor[]){y[0], y[0]}, 2),
                   TR_INVALID, "overlap");
    y[1] = FLOATS(0, 0);
    assert_refused(toprope_graph_run(g, &x, 1, y, 2, NULL), TR_INVALID, "\"x\"");
    assert_memory_equal(y[0].data, y[1].data, y[0].bytes);
    x.bytes--;
    assert_refused(toprope_graph_run_on_host(g, &x, 1, y, 2), TR_INVALID, "feed \"x\" is f32[2]");
    assert_refused(toprope_graph_add_output(g, "x"), TR_INVALID, "cannot change");
    assert_ok(toprope_graph_destroy(g));
}

static void each_shape_compiles_once(void **state)
{
    (void)state;
    toprope_graph *g = new_chain("Add", FLOATS(1), 8);
    for (int round = 0; round < 2; round++) {
        assert_gives(g, &FLOATS(1, 2), 1, FLOATS(9, 10));
        assert_gives(g, &FLOATS(1, 2, 3), 1, FLOATS(9, 10, 11));
    }
    toprope_graph_stats stats = stats_of(g, SHAPE(ACL_FLOAT, 2));
    assert_int_equal(stats.compilations, 2);
    assert_int_equal(stats.steps, 1);
    assert_int_equal(stats.intermediate_bytes, 0);
    for (int i = 0; i < TR_MAX_PROGRAMS; i++)
        stats_of(g, SHAPE(ACL_FLOAT, 100 + i));
    assert_int_equal(stats_of(g, SHAPE(ACL_FLOAT, 2)).compilations, TR_MAX_PROGRAMS + 3);
    assert_ok(toprope_graph_destroy(g));
}

static void an_axis_may_be_computed_from_a_feed(void **state)
{
    (void)state;
    toprope_graph *g = new_graph();
    assert_ok(toprope_graph_add_input(g, "x", ANYTHING));
    assert_ok(toprope_graph_add_input(g, "k", &SHAPE(ACL_INT32, 1)));
    assert_ok(toprope_graph_add_constant(g, "one", &INTS(1)));
    assert_ok(ADD_NODE(g, "axis", "Sub", "k", "one"));
    assert_ok(ADD_NODE(g, "sums", "Cumsum", "x", "axis"));
    assert_ok(toprope_graph_add_output(g, "sums"));
    toprope_tensor x = {ACL_INT32, 2, {2, 2}, (int32_t[]){1, 2, 3, 4}, 16};
    toprope_tensor y = x;
    y.data = (int32_t[]){1, 2, 4, 6};
    assert_gives(g, (toprope_tensor[]){x, SCALAR(ACL_INT32, int32_t, 1)}, 2, y);
    y.data = (int32_t[]){1, 3, 3, 7};
    assert_gives(g, (toprope_tensor[]){x, INTS(2)}, 2, y);
    assert_ok(toprope_graph_destroy(g));
}

static void lists_and_unimplemented_outputs_need_no_padding(void **state)
{
    (void)state;
    toprope_graph *g = new_graph();
    assert_ok(toprope_graph_add_input(g, "x", ANYTHING));
    assert_ok(ADD_NODE(g, "one key", "aclnnFusedInferAttentionScoreV2", "x", "x", "x"));
    assert_ok(ADD_NODE(g, "joined", "aclnnCat", "one key", "x", "x"));
    assert_ok(toprope_graph_add_output(g, "joined"));
    toprope_tensor x = {ACL_FLOAT, 3, {1, 1, 2}, (float[]){1, 2}, 8};
    toprope_tensor y = FLOATS(1, 2, 1, 2, 1, 2);
    y.dims[0] = 3;
    assert_gives(g, &x, 1, y);
    assert_ok(toprope_graph_destroy(g));
}

static void a_captured_run_outlives_its_graph(void **state)
{
    (void)state;
    toprope_graph *g = new_chain("Add", INTS(10, 20), 40);
    toprope_tensor x = on_device(INTS(1, 2));
    aclrtStream stream;
    aclmdlRI model;
    assert_ok(aclrtCreateStream(&stream));
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    assert_ok(toprope_graph_run(g, &x, 1, &x, 1, stream));
    assert_ok(aclmdlRICaptureEnd(stream, &model));
    assert_ok(toprope_graph_destroy(g));
    for (int i = 0; i < 2; i++)
        assert_ok(aclmdlRIExecuteAsync(model, stream));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_memory_equal(x.data, INTS(801, 1602).data, x.bytes);
    assert_ok(aclmdlRIDestroy(model));
    assert_ok(aclrtDestroyStream(stream));
    assert_ok(aclrtFree(x.data));
}

static void intermediates_share_memory(void **state)
{
    (void)state;
    toprope_graph *g = new_chain("Cumsum", INTS(0), 50);
    toprope_graph_stats stats = stats_of(g, SHAPE(ACL_FLOAT, 1024));
    assert_int_equal(stats.steps, 50);
    assert_int_equal(stats.intermediate_bytes, 2 * 4096);
    assert_gives(g, &INTS(1, 0), 1, INTS(1, 50));
    assert_ok(toprope_graph_destroy(g));
}

static void a_deep_graph_runs(void **state)
{
    (void)state;
    toprope_graph *g = new_chain("Add", INTS(1), 100000);
    assert_gives(g, &INTS(1, 2), 1, INTS(100001, 100002));
    assert_ok(toprope_graph_destroy(g));
}

enum { THREADS = 4, LONGEST = 2 * TR_MAX_PROGRAMS };

// Uses more shapes than the graph keeps programs for. Returns null if all results are right.
static void *run_many_shapes(void *graph)
{
    for (int i = 0; i < 10 * LONGEST; i++) {
        int32_t data[LONGEST] = {0};
        toprope_tensor x = {ACL_INT32, 1, {1 + i % LONGEST}, data, sizeof data};
        toprope_tensor y = x;
        if (toprope_graph_run_on_host(graph, &x, 1, &y, 1) != ACL_SUCCESS ||
            data[i % LONGEST] != 40)
            return graph;
    }
    return NULL;
}

static void threads_share_a_graph(void **state)
{
    (void)state;
    toprope_graph *g = new_chain("Add", INTS(1), 40);
    pthread_t thread[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&thread[i], NULL, run_many_shapes, g), 0);
    for (int i = 0; i < THREADS; i++) {
        void *failed;
        assert_int_equal(pthread_join(thread[i], &failed), 0);
        assert_null(failed);
    }
    assert_ok(toprope_graph_destroy(g));
}

static void host_tensors_are_staged_for_a_distant_device(void **state)
{
    (void)state;
    const tr_backend *host;
    assert_ok(tr_device_backend(&host));
    tr_backend distant = *host;
    distant.reads_host_memory = false;
    toprope_graph *g = new_chain("Add", INTS(10, 20), 2);
    toprope_tensor x = INTS(1, 2);
    stats_of(g, x);
    int32_t y[2];
    assert_ok(tr_run_on_host(&distant, &g->programs->plan, 2, (void *[]){x.data, y}));
    assert_memory_equal(y, INTS(21, 42).data, sizeof y);
    assert_ok(toprope_graph_destroy(g));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_structures_are_named),
        cmocka_unit_test(bad_feeds_and_results_are_named),
        cmocka_unit_test(each_shape_compiles_once),
        cmocka_unit_test(an_axis_may_be_computed_from_a_feed),
        cmocka_unit_test(lists_and_unimplemented_outputs_need_no_padding),
        cmocka_unit_test(a_captured_run_outlives_its_graph),
        cmocka_unit_test(intermediates_share_memory),
        cmocka_unit_test(a_deep_graph_runs),
        cmocka_unit_test(threads_share_a_graph),
        cmocka_unit_test(host_tensors_are_staged_for_a_distant_device),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
