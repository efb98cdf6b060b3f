// Planning a case with no data, which also infers its outputs.
#include "case/case.h"

#include <string.h>

static aclTensor *describe_tensor(tr_case *c, const tr_tensor_spec *spec, tr_param_kind kind)
{
    aclTensor *tensor = tr_take_zeroed(&c->arena, 1, sizeof *tensor);
    tr_view view = tr_spec_view(spec);
    *tensor = tr_describe(&view, NULL);
    tensor->is_inferred = spec->rank == TR_UNKNOWN_RANK;
    if (!tensor->is_inferred)
        tensor->rank = (uint64_t)spec->rank;
    if (kind == TR_PARAM_VALUE) {
        // Parsing made sure that it is a dense literal.
        int64_t size = tr_dtype_size(spec->dtype);
        char *data = tr_take_zeroed(&c->arena, (size_t)spec->data.count, (size_t)size);
        for (int64_t i = 0; i < spec->data.count; i++)
            tr_write(spec->dtype, data + i * size, spec->data.value[i]);
        tensor->data = data;
        tensor->on_host = true;
    }
    return tensor;
}

static const aclTensorList *describe_list(tr_case *c, const tr_spec *spec)
{
    const aclTensor **member = tr_take_zeroed(&c->arena, (size_t)spec->tensors, sizeof(void *));
    for (int i = 0; i < spec->tensors; i++)
        member[i] = describe_tensor(c, &spec->tensor[i], TR_PARAM_IN);
    aclTensorList *list = tr_take_zeroed(&c->arena, 1, sizeof *list);
    *list = (aclTensorList){.value = member, .size = (uint64_t)spec->tensors};
    return list;
}

static aclScalar *describe_scalar(tr_case *c, const tr_tensor_spec *spec)
{
    aclScalar *scalar = tr_take_zeroed(&c->arena, 1, sizeof *scalar);
    scalar->data_type = tr_dtype_to_acl(spec->dtype);
    tr_write(spec->dtype, scalar->value, spec->data.value[0]);
    return scalar;
}

static const aclScalarList *describe_scalars(tr_case *c, const tr_spec *spec)
{
    const aclScalar **member = tr_take_zeroed(&c->arena, (size_t)spec->tensors, sizeof(void *));
    for (int i = 0; i < spec->tensors; i++)
        member[i] = describe_scalar(c, &spec->tensor[i]);
    aclScalarList *list = tr_take_zeroed(&c->arena, 1, sizeof *list);
    *list = (aclScalarList){.value = member, .size = (uint64_t)spec->tensors};
    return list;
}

static const aclBoolArray *describe_bools(tr_case *c, tr_ints ints)
{
    bool *value = tr_take_zeroed(&c->arena, (size_t)ints.count, sizeof *value);
    for (int64_t i = 0; i < ints.count; i++)
        value[i] = ints.value[i];
    aclBoolArray *bools = tr_take_zeroed(&c->arena, 1, sizeof *bools);
    *bools = (aclBoolArray){.value = value, .size = (uint64_t)ints.count};
    return bools;
}

static tr_value describe(tr_case *c, tr_param_kind kind, const tr_spec *spec)
{
    if (spec->state != TR_GIVEN)
        return (tr_value){.tensor = NULL};
    switch (kind) {
    case TR_PARAM_LIST:
    case TR_PARAM_OUT_LIST:
    case TR_PARAM_INOUT_LIST:
        return (tr_value){.list = describe_list(c, spec)};
    case TR_PARAM_SCALAR:
        return (tr_value){.scalar = describe_scalar(c, spec->tensor)};
    case TR_PARAM_SCALARS:
        return (tr_value){.scalars = describe_scalars(c, spec)};
    case TR_PARAM_BOOLS:
        return (tr_value){.bools = describe_bools(c, spec->ints)};
    case TR_PARAM_FLOATS: {
        aclFloatArray *floats = tr_take_zeroed(&c->arena, 1, sizeof *floats);
        *floats = (aclFloatArray){spec->floats.value, (uint64_t)spec->floats.count};
        return (tr_value){.floats = floats};
    }
    case TR_PARAM_INTS: {
        aclIntArray *ints = tr_take_zeroed(&c->arena, 1, sizeof *ints);
        *ints = (aclIntArray){.value = spec->ints.value, .size = (uint64_t)spec->ints.count};
        return (tr_value){.ints = ints};
    }
    case TR_PARAM_INT:
    case TR_PARAM_BOOL:
        return (tr_value){.integer = spec->integer};
    case TR_PARAM_DTYPE:
        return (tr_value){.integer = tr_dtype_to_acl((tr_dtype)spec->integer)};
    case TR_PARAM_REAL:
        return (tr_value){.real = spec->real};
    case TR_PARAM_STRING:
        return (tr_value){.string = spec->string};
    default:
        return (tr_value){.tensor = describe_tensor(c, spec->tensor, kind)};
    }
}

void tr_case_describe(tr_case *c, tr_value value[])
{
    for (int i = 0; i < c->op->params; i++) {
        value[i] = describe(c, c->op->param[i].kind, &c->spec[i]);
        // As the C prototype would, so that the reference sees what the library does.
        if (strcmp(c->op->param[i].c_type, "float") == 0)
            value[i].real = (float)value[i].real;
    }
}

static bool is_unknown_output(const tr_case *c, int param, int member)
{
    return tr_member_kind(c->op->param[param].kind) == TR_PARAM_OUT &&
           c->spec[param].tensor[member].rank == TR_UNKNOWN_RANK;
}

static void take_after(tr_tensor_spec *tensor, const tr_view *view)
{
    if (tensor->dtype == TR_NO_DTYPE)
        tensor->dtype = view->dtype;
    tensor->rank = view->rank;
    memcpy(tensor->shape, view->shape, (size_t)view->rank * sizeof *view->shape);
}

tr_status tr_case_plan(tr_case *c, tr_plan *p)
{
    tr_value value[TR_MAX_PARAMS];
    tr_case_describe(c, value);
    TR_TRY(tr_plan_op(p, c->op, value));
    for (int i = 0; i < c->op->params; i++)
        for (int k = 0; k < c->spec[i].tensors; k++)
            if (is_unknown_output(c, i, k))
                take_after(&c->spec[i].tensor[k], &tr_descriptor_of(c->op, value, i, k)->view);
    return TR_OK;
}

tr_status tr_case_infer(tr_case *c)
{
    tr_plan plan;
    tr_status status = tr_case_plan(c, &plan);
    c->is_counted = status == TR_OK && plan.counted;
    if (status == TR_OK) {
        tr_plan_release(&plan);
        return TR_OK;
    }
    tr_view first = {.dtype = TR_F32};
    for (int i = c->op->params - 1; i >= 0; i--)
        if (c->spec[i].tensors && c->spec[i].tensor->rank != TR_UNKNOWN_RANK)
            first = tr_spec_view(c->spec[i].tensor);
    for (int i = 0; i < c->op->params; i++)
        for (int k = 0; k < c->spec[i].tensors; k++)
            if (is_unknown_output(c, i, k))
                take_after(&c->spec[i].tensor[k], &first);
    return status;
}
