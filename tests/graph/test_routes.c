// The same calls on every route that takes an operator's name.
#include "core/recycler.h"
#include "graph/forms.h"
#include "toprope/explain.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_INPUTS = 3, OUT_BYTES = 64, UNTOUCHED = 0xA5, KEY_LIMIT = 24000 };
typedef enum {
    COMPILE_AND_EXECUTE,
    COMPILE_V2,
    EXECUTE_V2,
    GRAPH,
    INFER_SHAPE,
    TILE,
    ROUTES
} route;

typedef struct {
    const char *op;
    int inputs;
    toprope_tensor in[MAX_INPUTS];
    toprope_tensor out; // with the right values, if it has data
    const char *flag;   // a bool attribute that is set
} job;

static aclTensorDesc *new_desc(const toprope_tensor *t)
{
    int64_t dims[TOPROPE_MAX_RANK + 1] = {[TOPROPE_MAX_RANK] = 1};
    memcpy(dims, t->dims, sizeof t->dims);
    return aclCreateTensorDesc(t->dtype, t->rank, dims, ACL_FORMAT_ND);
}

static aclError call_single(route way, const job *j, const toprope_tensor *in, toprope_tensor *out)
{
    aclTensorDesc *desc[MAX_INPUTS + 1];
    aclDataBuffer *buffer[MAX_INPUTS + 1];
    int n = j->inputs;
    for (int i = 0; i <= n; i++) {
        const toprope_tensor *t = i < n ? &in[i] : out;
        desc[i] = new_desc(t);
        buffer[i] = aclCreateDataBuffer(t->data, t->bytes);
    }
    aclopAttr *attr = aclopCreateAttr();
    if (j->flag)
        assert_ok(aclopSetAttrBool(attr, j->flag, true));
    aclError status =
        way == INFER_SHAPE ? aclopInferShape(j->op, n, desc, buffer, 1, desc + n, attr)
        : way == EXECUTE_V2
            ? aclopExecuteV2(j->op, n, desc, buffer, 1, desc + n, buffer + n, attr, NULL)
        : way == COMPILE_V2
            ? aclopCompileAndExecuteV2(j->op, n, desc, buffer, 1, desc + n, buffer + n, attr,
                                       ACL_ENGINE_SYS, ACL_COMPILE_SYS, NULL, NULL)
            : aclopCompileAndExecute(j->op, n, (void *)desc, (void *)buffer, 1, (void *)(desc + n),
                                     buffer + n, attr, ACL_ENGINE_SYS, ACL_COMPILE_SYS, NULL, NULL);
    out->rank = (int)aclGetTensorDescNumDims(desc[n]);
    for (int axis = 0; status == ACL_SUCCESS && axis < out->rank; axis++)
        assert_ok(aclGetTensorDescDimV2(desc[n], axis, &out->dims[axis]));
    aclopDestroyAttr(attr);
    for (int i = 0; i <= n; i++) {
        aclDestroyTensorDesc(desc[i]);
        assert_ok(aclDestroyDataBuffer(buffer[i]));
    }
    return status;
}

static aclError call_graph(const job *j, const toprope_tensor *in, toprope_tensor *out, int *steps)
{
    const char *names[] = {"a", "b", "c"};
    toprope_graph *g = new_graph();
    for (int i = 0; i < j->inputs; i++)
        assert_ok(toprope_graph_add_input(g, names[i], ANYTHING));
    toprope_attr flag = {.name = j->flag, .integer = 1};
    assert_ok(toprope_graph_add_node(g, "node", j->op, names, j->inputs, &flag, j->flag != NULL));
    assert_ok(toprope_graph_add_output(g, "node"));
    aclError status = toprope_graph_run(g, in, j->inputs, out, 1, NULL);
    toprope_graph_stats stats = {0};
    if (status == ACL_SUCCESS)
        assert_ok(toprope_graph_compile(g, in, j->inputs, &stats));
    *steps = (int)stats.steps;
    assert_ok(toprope_graph_destroy(g));
    return status;
}

// `steps` is left alone by the routes that do not tell.
static aclError call(route way, const job *j, toprope_tensor *out, int *steps)
{
    toprope_attr flag = {.name = j->flag, .integer = 1};
    if (way == TILE)
        return toprope_tile(
            &(toprope_call){j->op, j->in, j->inputs, &flag, j->flag != NULL, out, 1}, 4, NULL, 0,
            steps);
    toprope_tensor in[MAX_INPUTS];
    for (int i = 0; i < j->inputs; i++)
        in[i] = on_device(j->in[i]);
    aclError status = way == GRAPH ? call_graph(j, in, out, steps) : call_single(way, j, in, out);
    assert_ok(aclrtSynchronizeStream(NULL));
    for (int i = 0; i < j->inputs; i++)
        assert_ok(aclrtFree(in[i].data));
    return status;
}

// A null `refusal` means that the job must succeed, in `steps` steps.
static void check_routes(job j, int steps, const char *refusal)
{
    for (route way = 0; way < ROUTES; way++) {
        toprope_tensor out = j.out;
        out.bytes = OUT_BYTES;
        assert_ok(aclrtMalloc(&out.data, OUT_BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
        unsigned char expected[OUT_BYTES];
        memcpy(out.data, memset(expected, UNTOUCHED, OUT_BYTES), OUT_BYTES);
        int counted = steps;
        aclError status = call(way, &j, &out, &counted);
        if (refusal) {
            assert_refused(status, TR_INVALID, refusal);
        } else {
            assert_ok(status);
            assert_ok(toprope_measure(&out));
            assert_int_equal(out.bytes, j.out.bytes);
            if (way <= GRAPH && j.out.bytes)
                memcpy(expected, j.out.data, j.out.bytes);
        }
        assert_int_equal(counted, steps);
        assert_memory_equal(out.data, expected, OUT_BYTES);
        assert_ok(aclrtFree(out.data));
    }
    for (tr_handle_kind kind = TR_HANDLE_TENSOR_DESC; kind <= TR_HANDLE_GRAPH; kind++)
        assert_int_equal(tr_live_handles(kind), 0);
}

static void operators_give_their_values(void **state)
{
    (void)state;
    const toprope_tensor axis = SCALAR(ACL_INT64, int64_t, -1);
    const job jobs[] = {
        {"AddV2", 2, {FLOATS(1, 2), FLOATS(10)}, FLOATS(11, 12), NULL},
        {"MulNoNan", 2, {FLOATS(INFINITY, NAN, 3), FLOATS(0, -0.0F, 2)}, FLOATS(0, 0, 6), NULL},
        {"Cumsum", 2, {INTS(1, 2, 3), axis}, INTS(6, 5, 3), "reverse"},
        {"GatherV2", 3, {INTS(7, 8), INTS(-1, 0), axis}, INTS(8, 7), "negative_index_support"},
        {"MapIndex", 3, {INTS(3, 4), INTS(1, 2, 3, 4), INTS(7, 9)}, INTS(9), NULL},
        {"MapIndex", 2, {INTS(1, 3), INTS(1, 2, 3, 4)}, INTS(0), "transpose"},
        {"RotaryPositionEmbedding",
         3,
         {FLOATS(1, 2), FLOATS(1, 1), FLOATS(1, 1)},
         FLOATS(-1, 3),
         NULL},
    };
    for (size_t i = 0; i < TR_COUNT_OF(jobs); i++)
        check_routes(jobs[i], 1, NULL);
}

static toprope_tensor of_rank(int rank, toprope_tensor one)
{
    one.rank = rank;
    for (int axis = 0; axis < TOPROPE_MAX_RANK; axis++)
        one.dims[axis] = 1;
    return one;
}

static void scalars_mix_both_forms(void **state)
{
    (void)state;
    for (int mix = 0; mix < 8; mix++) {
        toprope_tensor x = of_rank(mix & 1, FLOATS(1.5F));
        toprope_tensor y = of_rank(mix >> 1 & 1, FLOATS(2.25F));
        toprope_tensor axis = of_rank(mix >> 1 & 1, INTS(0));
        toprope_tensor same = of_rank(mix >> 2, x);
        check_routes((job){"AddV2", 2, {x, y}, of_rank(mix >> 2, FLOATS(3.75F)), NULL}, 1, NULL);
        check_routes((job){"TensorRedirect", 1, {x}, same, NULL}, 1, NULL);
        check_routes((job){"Cumsum", 2, {x, axis}, same, NULL}, 1, NULL);
    }
}

static void rank_nine_is_refused(void **state)
{
    (void)state;
    toprope_tensor deep = of_rank(9, FLOATS(1));
    check_routes((job){"AddV2", 2, {FLOATS(1), deep}, deep, NULL}, 0, "has rank 9");
    check_routes((job){"TensorRedirect", 1, {deep}, deep, NULL}, 0, "has rank 9");
    toprope_tensor table = of_rank(8, FLOATS(1));
    check_routes((job){"GatherV2", 3, {table, of_rank(2, INTS(0)), INTS(0)}, table, NULL}, 0,
                 "would have rank 9");
}

static void empty_cumsums_plan_nothing(void **state)
{
    (void)state;
    const aclDataType dtypes[] = {ACL_INT32, ACL_INT64, ACL_UINT8};
    for (size_t i = 0; i < 3 * TR_COUNT_OF(dtypes); i++) {
        toprope_tensor x = SHAPE(dtypes[i / 3], 2, 3, 2);
        x.dims[i % 3] = 0;
        check_routes((job){"Cumsum", 2, {x, INTS(1)}, x, NULL}, 0, NULL);
    }
}

static void check_map_index(int64_t key, int64_t table, const char *refusal)
{
    job j = {"MapIndex", 2, {SHAPE(ACL_INT32, key), SHAPE(ACL_INT32, table)}, INTS(0), NULL};
    for (int i = 0; i < j.inputs; i++)
        assert_ok(toprope_measure(&j.in[i]));
    check_routes(j, refusal ? 0 : 1, refusal);
}

static void map_index_checks_its_lengths(void **state)
{
    (void)state;
    check_map_index(0, 0, "x has length 0");
    check_map_index(0, 64, "x has length 0");
    check_map_index(KEY_LIMIT + 1, KEY_LIMIT + 1, "x has length 24001");
    check_map_index(64, 641, "data_seq has length 641");
    check_map_index(64, 640, NULL);
    check_map_index(KEY_LIMIT, KEY_LIMIT, NULL);
}

static void single_calls_name_their_mistakes(void **state)
{
    (void)state;
    toprope_tensor x = on_device(FLOATS(1, 2));
    toprope_tensor in[] = {x, x, x};
    toprope_tensor small = x;
    small.bytes--;
    const struct {
        job job;
        const toprope_tensor *in, out;
        aclError status;
        const char *words;
    } cases[] = {
        {{"Plus", .inputs = 2}, in, x, ACL_ERROR_OP_NOT_FOUND, "no operator \"Plus\""},
        {{"Add", .inputs = 1}, in, x, ACL_ERROR_OP_INPUT_NOT_MATCH, "input x2 is missing"},
        {{"Add", .inputs = 3}, in, x, ACL_ERROR_OP_INPUT_NOT_MATCH, "3 inputs"},
        {{"Add", 2, .flag = "fast"}, in, x, ACL_ERROR_OP_ATTR_NOT_MATCH, "no attribute \"fast\""},
        {{"Cast", .inputs = 1}, in, x, ACL_ERROR_OP_ATTR_NOT_MATCH, "dst_type is missing"},
        {{"Identity", .inputs = 1}, in, small, TR_INVALID, "output y is f32[2] and needs 8 bytes"},
        {{"Identity", .inputs = 1}, &small, x, TR_INVALID, "input x is f32[2] and needs 8 bytes"},
    };
    for (size_t i = 0; i < TR_COUNT_OF(cases); i++) {
        toprope_tensor out = cases[i].out;
        assert_refused(call_single(EXECUTE_V2, &cases[i].job, cases[i].in, &out), cases[i].status,
                       cases[i].words);
    }
    toprope_tensor open = x;
    open.rank = 2;
    open.dims[1] = -1;
    assert_refused(call_single(EXECUTE_V2, &(job){"Add", .inputs = 2}, in, &open), TR_INVALID,
                   "y is f32[2,-1]; the result has shape [2]");
    open.rank = 1;
    open.dims[0] = -2;
    assert_ok(call_single(EXECUTE_V2, &(job){"Add", .inputs = 2}, in, &open));
    assert_int_equal(open.dims[0], 2);
    open.dims[0] = -1;
    assert_ok(call_single(EXECUTE_V2, &(job){"Add", 2, .flag = "_hint"}, in, &open));
    assert_int_equal(open.dims[0], 2);
    assert_ok(aclrtFree(x.data));
}

static void descriptions_and_buffers_give_back_what_they_got(void **state)
{
    (void)state;
    assert_ok(aclopSetModelDir("op_models"));
    const int64_t dims[] = {-2, 3, 1, 1, 1, 1, 1, 1, 1, 5};
    const struct {
        int first, rank;
        size_t bytes;
    } cases[] = {{0, 1, 0}, {1, 0, 4}, {1, 8, 12}, {1, 9, 60}};
    for (size_t i = 0; i < TR_COUNT_OF(cases); i++) {
        const int64_t *given = dims + cases[i].first;
        aclTensorDesc *desc = aclCreateTensorDesc(ACL_FLOAT, cases[i].rank, given, ACL_FORMAT_ND);
        assert_int_equal(aclGetTensorDescNumDims(desc), cases[i].rank);
        assert_int_equal(aclGetTensorDescSize(desc), cases[i].bytes);
        for (int axis = 0; axis < cases[i].rank; axis++)
            assert_int_equal(aclGetTensorDescDim(desc, axis), given[axis]);
        aclDestroyTensorDesc(desc);
    }
    aclDataBuffer *buffer = aclCreateDataBuffer(NULL, 7);
    assert_int_equal(aclGetDataBufferSize(buffer), 7);
    assert_ok(aclUpdateDataBuffer(buffer, NULL, (size_t)UINT32_MAX + 8));
    assert_int_equal(aclGetDataBufferSize(buffer), 0);
    assert_non_null(strstr(aclGetRecentErrMsg(), "needs aclGetDataBufferSizeV2"));
    assert_ok(aclDestroyDataBuffer(buffer));
}

static void a_capture_takes_only_a_host_axis(void **state)
{
    (void)state;
    toprope_tensor x = on_device(INTS(1, 2, 3));
    toprope_tensor axis = on_device(INTS(0));
    aclTensorDesc *desc[] = {new_desc(&x), new_desc(&axis)};
    aclDataBuffer *buffer[] = {aclCreateDataBuffer(x.data, x.bytes),
                               aclCreateDataBuffer(axis.data, axis.bytes)};
    aclrtStream stream;
    aclmdlRI model;
    assert_ok(aclrtCreateStream(&stream));
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    assert_refused(aclopExecuteV2("Cumsum", 2, desc, buffer, 1, desc, buffer, NULL, stream),
                   ACL_ERROR_RT_STREAM_CAPTURED, "axis cannot be read");
    assert_ok(aclUpdateDataBuffer(buffer[1], &(int32_t){0}, sizeof(int32_t)));
    assert_ok(aclSetTensorPlaceMent(desc[1], ACL_MEMTYPE_HOST));
    assert_ok(aclopExecuteV2("Cumsum", 2, desc, buffer, 1, desc, buffer, NULL, stream));
    assert_ok(aclmdlRICaptureEnd(stream, &model));
    assert_ok(aclmdlRIExecuteAsync(model, stream));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_memory_equal(x.data, INTS(1, 3, 6).data, x.bytes);
    assert_ok(aclmdlRIDestroy(model));
    assert_ok(aclrtDestroyStream(stream));
    for (int i = 0; i < 2; i++) {
        aclDestroyTensorDesc(desc[i]);
        assert_ok(aclDestroyDataBuffer(buffer[i]));
    }
    assert_ok(aclrtFree(x.data));
    assert_ok(aclrtFree(axis.data));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_give_their_values),
        cmocka_unit_test(scalars_mix_both_forms),
        cmocka_unit_test(rank_nine_is_refused),
        cmocka_unit_test(empty_cumsums_plan_nothing),
        cmocka_unit_test(map_index_checks_its_lengths),
        cmocka_unit_test(single_calls_name_their_mistakes),
        cmocka_unit_test(descriptions_and_buffers_give_back_what_they_got),
        cmocka_unit_test(a_capture_takes_only_a_host_axis),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
