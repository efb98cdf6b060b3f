// Repeats single-operator calls and graph runs as a C client makes them.
#include "acl/acl.h"
#include "toprope/graph.h"

enum { MAX_TENSORS = 8 };

typedef struct {
    const char *op;
    const toprope_tensor *tensor; // the inputs, then one output
    int inputs;
    const toprope_attr *attr; // integers
    int attrs;
} bench_direct;

// Like the aclnn loop, it makes and destroys every descriptor.
static aclError call_once(const bench_direct *call, aclrtStream stream)
{
    aclTensorDesc *desc[MAX_TENSORS];
    aclDataBuffer *buffer[MAX_TENSORS];
    int n = call->inputs;
    for (int i = 0; i <= n; i++) {
        const toprope_tensor *t = &call->tensor[i];
        desc[i] = aclCreateTensorDesc(t->dtype, t->rank, t->dims, ACL_FORMAT_ND);
        buffer[i] = aclCreateDataBuffer(t->data, t->bytes);
    }
    aclopAttr *attr = call->attrs ? aclopCreateAttr() : NULL;
    for (int i = 0; i < call->attrs; i++)
        aclopSetAttrInt(attr, call->attr[i].name, call->attr[i].integer);
    aclError status = aclopCompileAndExecuteV2(call->op, n, desc, buffer, 1, desc + n, buffer + n,
                                               attr, ACL_ENGINE_SYS, ACL_COMPILE_SYS, NULL, stream);
    aclopDestroyAttr(attr);
    for (int i = 0; i <= n; i++) {
        aclDestroyTensorDesc(desc[i]);
        aclDestroyDataBuffer(buffer[i]);
    }
    return status == ACL_SUCCESS ? aclrtSynchronizeStream(stream) : status;
}

aclError bench_repeat_direct(const char *op, const toprope_tensor *tensor, int tensors,
                             const toprope_attr *attr, int attrs, aclrtStream stream,
                             int64_t repeats)
{
    const bench_direct call = {op, tensor, tensors - 1, attr, attrs};
    aclError status = tensors < 1 || tensors > MAX_TENSORS ? ACL_ERROR_INVALID_PARAM : ACL_SUCCESS;
    for (int64_t round = 0; round < repeats && status == ACL_SUCCESS; round++)
        status = call_once(&call, stream);
    return status;
}

aclError bench_repeat_graph(toprope_graph *graph, const toprope_tensor *feed, int feeds,
                            toprope_tensor *result, aclrtStream stream, int64_t repeats)
{
    aclError status = ACL_SUCCESS;
    for (int64_t round = 0; round < repeats && status == ACL_SUCCESS; round++) {
        status = toprope_graph_run(graph, feed, feeds, result, 1, stream);
        if (status == ACL_SUCCESS)
            status = aclrtSynchronizeStream(stream);
    }
    return status;
}
