// Repeats aclnn calls as a C client makes them, so that no Python is in the timing.
// bench/calls.py mirrors the structures.
#include "acl/acl.h"
#include "aclnn/acl_meta.h"
#include "ops/schema.h"

enum { MAX_CALLS = 64, MAX_LIST_LENGTH = 4096 };

// The arguments of aclCreateTensor. A scalar uses dtype and data; an array, data and rank.
typedef struct {
    const int64_t *shape;
    uint64_t rank;
    aclDataType dtype;
    const int64_t *strides;
    int64_t offset;
    aclFormat layout;
    const int64_t *storage_shape;
    uint64_t storage_rank;
    void *data;
} bench_item;

typedef struct {
    const bench_item *item; // what to make a descriptor from; if NULL, `value` is passed as it is
    uint64_t items;
    tr_value value;
} bench_argument;

typedef struct {
    const char *name;
    tr_any_function *first_phase;
    aclnnStatus (*second_phase)(void *, uint64_t, aclOpExecutor *, aclrtStream);
    const bench_argument *argument;
} bench_call;

static aclTensor *create_tensor(const bench_item *t)
{
    return aclCreateTensor(t->shape, t->rank, t->dtype, t->strides, t->offset, t->layout,
                           t->storage_shape, t->storage_rank, t->data);
}

// NULL, which the operator refuses, if the list is too long.
static aclTensorList *create_list(const bench_argument *argument)
{
    const aclTensor *tensor[MAX_LIST_LENGTH];
    if (argument->items > MAX_LIST_LENGTH)
        return NULL;
    for (uint64_t i = 0; i < argument->items; i++)
        tensor[i] = create_tensor(&argument->item[i]);
    return aclCreateTensorList(tensor, argument->items);
}

static aclScalarList *create_scalars(const bench_argument *argument)
{
    const aclScalar *scalar[MAX_LIST_LENGTH];
    if (argument->items > MAX_LIST_LENGTH)
        return NULL;
    for (uint64_t i = 0; i < argument->items; i++)
        scalar[i] = aclCreateScalar(argument->item[i].data, argument->item[i].dtype);
    return aclCreateScalarList(scalar, argument->items);
}

static tr_value create(tr_param_kind kind, const bench_argument *argument)
{
    const bench_item *item = argument->item;
    switch (kind) {
    case TR_PARAM_LIST:
    case TR_PARAM_OUT_LIST:
    case TR_PARAM_INOUT_LIST:
        return (tr_value){.list = create_list(argument)};
    case TR_PARAM_SCALAR:
        return (tr_value){.scalar = aclCreateScalar(item->data, item->dtype)};
    case TR_PARAM_INTS:
        return (tr_value){.ints = aclCreateIntArray(item->data, item->rank)};
    case TR_PARAM_BOOLS:
        return (tr_value){.bools = aclCreateBoolArray(item->data, item->rank)};
    case TR_PARAM_FLOATS:
        return (tr_value){.floats = aclCreateFloatArray(item->data, item->rank)};
    case TR_PARAM_SCALARS:
        return (tr_value){.scalars = create_scalars(argument)};
    default:
        return (tr_value){.tensor = create_tensor(item)};
    }
}

static aclnnStatus destroy(tr_param_kind kind, tr_value value)
{
    switch (kind) {
    case TR_PARAM_LIST:
    case TR_PARAM_OUT_LIST:
    case TR_PARAM_INOUT_LIST:
        return aclDestroyTensorList(value.list);
    case TR_PARAM_SCALAR:
        return aclDestroyScalar(value.scalar);
    case TR_PARAM_INTS:
        return aclDestroyIntArray(value.ints);
    case TR_PARAM_BOOLS:
        return aclDestroyBoolArray(value.bools);
    case TR_PARAM_FLOATS:
        return aclDestroyFloatArray(value.floats);
    case TR_PARAM_SCALARS:
        return aclDestroyScalarList(value.scalars);
    default:
        return aclDestroyTensor(value.tensor);
    }
}

static aclnnStatus call_once(const tr_op *op, const bench_call *call, aclrtStream stream)
{
    tr_value value[TR_MAX_PARAMS];
    for (int i = 0; i < op->params; i++) {
        const bench_argument *argument = &call->argument[i];
        value[i] = argument->item ? create(op->param[i].kind, argument) : argument->value;
    }
    uint64_t workspace_size = 0;
    aclOpExecutor *executor = NULL;
    aclnnStatus status = op->call(call->first_phase, value, &workspace_size, &executor);
    if (status == ACL_SUCCESS)
        status = call->second_phase(NULL, workspace_size, executor, stream);
    for (int i = 0; i < op->params; i++)
        if (call->argument[i].item)
            destroy(op->param[i].kind, value[i]);
    return status;
}

// Makes the calls and synchronises, `repeats` times. Returns the first error.
aclError bench_repeat_calls(const bench_call *call, int calls, aclrtStream stream, int64_t repeats)
{
    const tr_op *op[MAX_CALLS];
    if (calls > MAX_CALLS)
        return ACL_ERROR_INVALID_PARAM;
    for (int i = 0; i < calls; i++) {
        op[i] = tr_find_op(call[i].name);
        if (!op[i])
            return ACL_ERROR_OP_NOT_FOUND;
    }
    aclError status = ACL_SUCCESS;
    for (int64_t round = 0; round < repeats && status == ACL_SUCCESS; round++) {
        for (int i = 0; i < calls && status == ACL_SUCCESS; i++)
            status = call_once(op[i], &call[i], stream);
        if (status == ACL_SUCCESS)
            status = aclrtSynchronizeStream(stream);
    }
    return status;
}
