// The two phases of an aclnn operator.
#include "judge/execute.h"

#include <stdlib.h>
#include <string.h>

static aclTensor *create_tensor(const tr_attempt *call, const tr_operand *operand)
{
    const tr_tensor_spec *spec = operand->spec;
    int64_t stride[TR_SPEC_RANK], storage[TR_SPEC_RANK];
    tr_spec_strides(spec, stride);
    int storage_rank = tr_storage_shape(call->scene->c, spec, storage);
    return tr_acl.aclCreateTensor(spec->shape, (uint64_t)spec->rank, tr_dtype_to_acl(spec->dtype),
                                  stride, spec->offset, ACL_FORMAT_ND, storage,
                                  (uint64_t)storage_rank, call->device[operand->storage]);
}

static aclScalar *create_scalar(const aclScalar *scalar)
{
    return tr_acl.aclCreateScalar((void *)scalar->value, scalar->data_type);
}

static tr_value create(const tr_attempt *call, int param)
{
    const tr_spec *spec = &call->scene->c->spec[param];
    const tr_operand *operand = &call->scene->operand[call->scene->first_operand[param]];
    tr_param_kind kind = call->scene->c->op->param[param].kind;
    tr_value value = call->value[param];
    if (spec->state != TR_GIVEN)
        return value;
    if (tr_is_tensor(kind)) {
        value.tensor = create_tensor(call, operand);
    } else if (tr_is_list(kind)) {
        const aclTensor *member[TR_MAX_LIST];
        for (int i = 0; i < spec->tensors; i++)
            member[i] = create_tensor(call, operand + i);
        value.list = tr_acl.aclCreateTensorList(member, (uint64_t)spec->tensors);
    } else if (kind == TR_PARAM_SCALAR) {
        value.scalar = create_scalar(value.scalar);
    } else if (kind == TR_PARAM_SCALARS) {
        const aclScalar *member[TR_MAX_LIST];
        for (int i = 0; i < spec->tensors; i++)
            member[i] = create_scalar(value.scalars->value[i]);
        value.scalars = tr_acl.aclCreateScalarList(member, (uint64_t)spec->tensors);
    } else if (kind == TR_PARAM_BOOLS) {
        value.bools = tr_acl.aclCreateBoolArray(value.bools->value, value.bools->size);
    } else if (kind == TR_PARAM_FLOATS) {
        value.floats = tr_acl.aclCreateFloatArray(value.floats->value, value.floats->size);
    } else if (kind == TR_PARAM_INTS) {
        value.ints = tr_acl.aclCreateIntArray(value.ints->value, value.ints->size);
    }
    return value;
}

static void destroy(tr_param_kind kind, tr_value value)
{
    if (tr_is_tensor(kind) && value.tensor)
        tr_acl.aclDestroyTensor(value.tensor);
    else if (tr_is_list(kind) && value.list)
        tr_acl.aclDestroyTensorList(value.list);
    else if (kind == TR_PARAM_SCALAR && value.scalar)
        tr_acl.aclDestroyScalar(value.scalar);
    else if (kind == TR_PARAM_INTS && value.ints)
        tr_acl.aclDestroyIntArray(value.ints);
    else if (kind == TR_PARAM_SCALARS && value.scalars)
        tr_acl.aclDestroyScalarList(value.scalars);
    else if (kind == TR_PARAM_BOOLS && value.bools)
        tr_acl.aclDestroyBoolArray(value.bools);
    else if (kind == TR_PARAM_FLOATS && value.floats)
        tr_acl.aclDestroyFloatArray(value.floats);
}

static void launch(const tr_attempt *call, uint64_t workspace_bytes, aclOpExecutor *executor)
{
    void *workspace = NULL;
    if (workspace_bytes &&
        !tr_note_status(call, "aclrtMalloc of the workspace",
                        tr_acl.aclrtMalloc(&workspace, workspace_bytes, ACL_MEM_MALLOC_HUGE_FIRST)))
        return;
    tr_enter_stage(TR_STAGE_EXECUTION);
    tr_note_status(call, "the second phase",
                   tr_acl.second_phase(workspace, workspace_bytes, executor, call->stream));
    tr_finish_call(call);
    if (workspace)
        tr_acl.aclrtFree(workspace);
}

// operator delete[], if the program has a C++ library. Shapes then come from its operator new[].
extern void cxx_delete_array(void *array) __asm__("_ZdaPv") __attribute__((weak));

static void read_shapes(const tr_attempt *call, const tr_value *value)
{
    const tr_scene *scene = call->scene;
    tr_view *shape = call->outcome->shape = tr_zeroed((size_t)scene->operands, sizeof *shape);
    for (int i = 0; i < scene->operands; i++) {
        int64_t *extent = NULL;
        uint64_t rank = 0;
        if (scene->operand[i].kind != TR_PARAM_OUT ||
            !tr_note_status(
                call, "aclGetViewShape",
                tr_acl.aclGetViewShape(value[scene->operand[i].param].tensor, &extent, &rank)))
            continue;
        shape[i].rank = (int)tr_min64((int64_t)rank, TR_MAX_RANK);
        memcpy(shape[i].shape, extent, (size_t)shape[i].rank * sizeof *extent);
        (cxx_delete_array ? cxx_delete_array : free)(extent);
    }
}

void tr_call_aclnn(const tr_attempt *call)
{
    const tr_op *op = call->scene->c->op;
    tr_value value[TR_MAX_PARAMS];
    for (int i = 0; i < op->params; i++)
        value[i] = create(call, i);
    uint64_t workspace_bytes = 0;
    aclOpExecutor *executor = NULL;
    tr_enter_stage(TR_STAGE_FIRST_PHASE);
    if (tr_note_status(call, "the first phase",
                       op->call(tr_acl.first_phase, value, &workspace_bytes, &executor)))
        launch(call, workspace_bytes, executor);
    if (call->scene->c->is_counted && call->outcome->status == ACL_SUCCESS)
        read_shapes(call, value);
    for (int i = 0; i < op->params; i++)
        destroy(op->param[i].kind, value[i]);
}
