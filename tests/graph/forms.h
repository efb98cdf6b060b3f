// What the tests of the by-name routes share.
#pragma once

#include "support/testing.h"
#include "toprope/graph.h"

#include <string.h>

// Host tensors: VECTOR(ACL_FLOAT, float, 1, 2), SCALAR(ACL_INT32, int32_t, 1), SHAPE(ACL_FLOAT, 2,
// 3).
#define VECTOR(dtype, type, ...)                              \
    ((toprope_tensor){dtype,                                  \
                      1,                                      \
                      {TR_COUNT_OF(((type[]){__VA_ARGS__}))}, \
                      (type[]){__VA_ARGS__},                  \
                      sizeof((type[]){__VA_ARGS__})})
#define SCALAR(dtype, type, value) ((toprope_tensor){dtype, 0, {0}, &(type){value}, sizeof(type)})
#define SHAPE(dtype, ...) \
    ((toprope_tensor){dtype, TR_COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}, NULL, 0})
#define FLOATS(...) VECTOR(ACL_FLOAT, float, __VA_ARGS__)
#define INTS(...) VECTOR(ACL_INT32, int32_t, __VA_ARGS__)
#define ANYTHING (&(toprope_tensor)TOPROPE_UNKNOWN)

#define ADD_NODE(graph, name, op, ...)                                     \
    toprope_graph_add_node(graph, name, op, (const char *[]){__VA_ARGS__}, \
                           TR_COUNT_OF(((const char *[]){__VA_ARGS__})), NULL, 0)

static inline toprope_graph *new_graph(void)
{
    toprope_graph *graph;
    assert_ok(toprope_graph_create("test", &graph));
    return graph;
}

// The call must have failed with `status`, and with `words` in its first cause.
static inline void assert_refused(aclError got, aclError status, const char *words)
{
    const char *message = aclGetRecentErrMsg();
    const char *found = strstr(message, words);
    if (got != status || !found || found > message + strcspn(message, "\n"))
        fail_msg("got %d and \"%s\", not %d and \"%s\"", got, message, status, words);
}

// A copy in device memory, for aclrtFree; zeros if the tensor has no data.
static inline toprope_tensor on_device(toprope_tensor host)
{
    toprope_tensor device = host;
    assert_ok(aclrtMalloc(&device.data, host.bytes + 1, ACL_MEM_MALLOC_HUGE_FIRST));
    memset(device.data, 0, host.bytes);
    if (host.data)
        memcpy(device.data, host.data, host.bytes);
    return device;
}
