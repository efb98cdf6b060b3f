// One job two ways: as a single operator called by name, and inside a graph that is built once and
// run on two batch sizes. Both results are checked. To build it by hand:
//
//     . build/sdk/set_env.sh
//     cc examples/graph.c $(pkg-config --cflags --libs toprope) -o graph
//     ./graph graph.dot && dot -Tsvg graph.dot -o graph.svg
#include <acl/acl.h>
#include <toprope/graph.h>

#include <stdio.h>
#include <stdlib.h>

enum { MOST_ROWS = 5, COLUMNS = 3 };
#define OK(call) ((call) == ACL_SUCCESS ? (void)0 : stop(#call, aclGetRecentErrMsg()))

static void stop(const char *what, const char *why)
{
    fprintf(stderr, "%s failed: %s\n", what, why);
    exit(EXIT_FAILURE);
}

typedef float matrix[MOST_ROWS][COLUMNS];
static const matrix input = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {0, -1, 1}, {2, 2, 2}};

// `device` should hold the running sums of input * scale + shift along each row.
static void expect_sums(const void *device, int rows, float scale, float shift)
{
    matrix y;
    OK(aclrtSynchronizeStream(NULL));
    OK(aclrtMemcpy(y, sizeof y, device, sizeof y, ACL_MEMCPY_DEVICE_TO_HOST));
    for (int row = 0; row < rows; row++) {
        float sum = 0;
        for (int column = 0; column < COLUMNS; column++)
            if (y[row][column] != (sum += input[row][column] * scale + shift))
                stop("the check", "a sum is wrong");
    }
    printf("%d rows are right; the first is %g %g %g\n", rows, y[0][0], y[0][1], y[0][2]);
}

static void call_by_name(void *x, void *y)
{
    int32_t axis = 1;
    aclTensorDesc *shape =
        aclCreateTensorDesc(ACL_FLOAT, 2, (int64_t[]){MOST_ROWS, COLUMNS}, ACL_FORMAT_ND);
    aclTensorDesc *axis_desc = aclCreateTensorDesc(ACL_INT32, 0, NULL, ACL_FORMAT_ND);
    OK(aclSetTensorConst(axis_desc, &axis, sizeof axis));
    aclDataBuffer *in = aclCreateDataBuffer(x, sizeof(matrix));
    aclDataBuffer *out = aclCreateDataBuffer(y, sizeof(matrix));

    OK(aclopCompileAndExecuteV2("Cumsum", 2, (aclTensorDesc *[]){shape, axis_desc},
                                (aclDataBuffer *[]){in, NULL}, 1, &shape, &out, NULL,
                                ACL_ENGINE_SYS, ACL_COMPILE_SYS, NULL, NULL));
    expect_sums(y, MOST_ROWS, 1, 0);

    OK(aclDestroyDataBuffer(in));
    OK(aclDestroyDataBuffer(out));
    aclDestroyTensorDesc(shape);
    aclDestroyTensorDesc(axis_desc);
}

// Cumsum(x * 2 + 0.5, axis = 1), for any number of rows.
static toprope_graph *build_graph(void)
{
    toprope_graph *g;
    OK(toprope_graph_create("running sums", &g));
    OK(toprope_graph_add_input(g, "x",
                               &(toprope_tensor){ACL_FLOAT, 2, {TOPROPE_ANY, COLUMNS}, NULL, 0}));
    OK(toprope_graph_add_constant(g, "scale",
                                  &(toprope_tensor){ACL_FLOAT, 0, {0}, &(float){2}, 4}));
    OK(toprope_graph_add_constant(g, "shift",
                                  &(toprope_tensor){ACL_FLOAT, 0, {0}, &(float){0.5F}, 4}));
    OK(toprope_graph_add_constant(g, "axis",
                                  &(toprope_tensor){ACL_INT32, 0, {0}, &(int32_t){1}, 4}));
    OK(toprope_graph_add_node(g, "scaled", "Mul", (const char *[]){"x", "scale"}, 2, NULL, 0));
    OK(toprope_graph_add_node(g, "shifted", "AddV2", (const char *[]){"scaled", "shift"}, 2, NULL,
                              0));
    OK(toprope_graph_add_node(g, "sums", "Cumsum", (const char *[]){"shifted", "axis"}, 2, NULL,
                              0));
    OK(toprope_graph_add_output(g, "sums"));
    return g;
}

int main(int argc, char **argv)
{
    void *x;
    void *y;
    OK(aclInit(NULL));
    OK(aclrtSetDevice(0));
    OK(aclrtMalloc(&x, sizeof input, ACL_MEM_MALLOC_HUGE_FIRST));
    OK(aclrtMalloc(&y, sizeof input, ACL_MEM_MALLOC_HUGE_FIRST));
    OK(aclrtMemcpy(x, sizeof input, input, sizeof input, ACL_MEMCPY_HOST_TO_DEVICE));
    call_by_name(x, y);

    toprope_graph *graph = build_graph();
    for (int rows = 2; rows <= MOST_ROWS; rows += 3) {
        toprope_tensor feed = {ACL_FLOAT, 2, {rows, COLUMNS}, x, sizeof input};
        toprope_tensor result = {.data = y, .bytes = sizeof input};
        OK(toprope_graph_run(graph, &feed, 1, &result, 1, NULL));
        expect_sums(y, (int)result.dims[0], 2, 0.5F);
    }
    if (argc > 1)
        OK(toprope_graph_write_dot(graph, argv[1]));

    OK(toprope_graph_destroy(graph));
    OK(aclrtFree(x));
    OK(aclrtFree(y));
    OK(aclrtResetDevice(0));
    OK(aclFinalize());
    return EXIT_SUCCESS;
}
