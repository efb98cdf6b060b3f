#include "case/case.h"

#include "case/data.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_NAME = 128 };

const char *const tr_terms_names[] = {"result",  "operands",   "absolute",
                                      "largest", "parameters", NULL};
const char *const tr_route_names[] = {"aclnn", "direct", "graph", NULL};

tr_status tr_lookup_op(const char *name, const tr_op **op)
{
    const size_t prefix = strlen("aclnn");
    *op = tr_find_op(name);
    for (int i = 0; !*op && i < tr_op_count; i++)
        if (strcasecmp(tr_ops[i].name, name) == 0)
            *op = &tr_ops[i];
    for (int i = 0; !*op && i < tr_op_count; i++)
        if (tr_ops[i].header && strcasecmp(tr_ops[i].name + prefix, name) == 0)
            *op = &tr_ops[i];
    if (*op)
        return TR_OK;
    tr_fail(TR_INVALID, name, "no such operator; toprope ops lists them");
    return TR_INVALID;
}

int tr_param_index(const tr_op *op, const char *name)
{
    for (int i = 0; i < op->params; i++)
        if (strcmp(op->param[i].name, name) == 0)
            return i;
    for (int i = 0; i < op->params; i++)
        if (strcasecmp(op->param[i].name, name) == 0)
            return i;
    return -1;
}

void tr_case_init(tr_case *c, const tr_op *op)
{
    memset(c, 0, offsetof(tr_case, arena));
    c->op = op;
    c->name = "";
    c->threads = 1;
    c->route = tr_usual_route(op);
    tr_arena_init(&c->arena);
}

void tr_case_release(tr_case *c)
{
    tr_arena_release(&c->arena);
}

tr_tensor_spec *tr_case_add_tensors(tr_case *c, int param, int count)
{
    tr_spec *spec = &c->spec[param];
    spec->state = TR_GIVEN;
    spec->tensors = count;
    spec->tensor = tr_take_zeroed(&c->arena, (size_t)count, sizeof *spec->tensor);
    for (int i = 0; i < count; i++) {
        spec->tensor[i].dtype = TR_NO_DTYPE;
        spec->tensor[i].rank = TR_UNKNOWN_RANK;
    }
    return spec->tensor;
}

static int inferred_list_length(const tr_case *c)
{
    for (int i = 0; i < c->op->params; i++) {
        tr_param_kind kind = c->op->param[i].kind;
        if (c->spec[i].state == TR_GIVEN && (tr_is_list(kind) || kind == TR_PARAM_INTS))
            return (int)tr_min64(c->spec[i].tensors + c->spec[i].ints.count, TR_MAX_LIST);
    }
    return 1;
}

void tr_case_add_outputs(tr_case *c, int param, tr_dtype dtype)
{
    int count = tr_is_list(c->op->param[param].kind) ? inferred_list_length(c) : 1;
    tr_tensor_spec *tensor = tr_case_add_tensors(c, param, count);
    for (int i = 0; i < count; i++)
        tensor[i].dtype = dtype;
}

tr_dtype tr_integer_dtype(const tr_param *param)
{
    if (param->kind == TR_PARAM_BOOL || param->kind == TR_PARAM_BOOLS)
        return TR_BOOL;
    return strcmp(param->c_type, "uint64_t") == 0 ? TR_U64 : TR_I64;
}

const char *tr_tensor_name(tr_case *c, int param, int member)
{
    const tr_param *info = &c->op->param[param];
    if (!tr_is_list(info->kind))
        return info->name;
    char name[MAX_NAME];
    snprintf(name, sizeof name, "%s[%d]", info->name, member);
    return tr_take_text(&c->arena, name, strlen(name));
}

// The inverse of tr_tensor_name. NULL if the case has no such tensor.
static const tr_tensor_spec *find_tensor(const tr_case *c, const char *name)
{
    char word[MAX_NAME];
    const char *bracket = name + strcspn(name, "[");
    snprintf(word, sizeof word, "%.*s", (int)(bracket - name), name);
    int param = tr_param_index(c->op, word);
    if (param < 0 || tr_is_attribute(c->op->param[param].kind) ||
        tr_is_list(c->op->param[param].kind) != (*bracket == '['))
        return NULL;
    long member = *bracket ? strtol(bracket + 1, NULL, 10) : 0;
    return member >= 0 && member < c->spec[param].tensors ? &c->spec[param].tensor[member] : NULL;
}

const tr_tensor_spec *tr_storage_owner(const tr_case *c, const tr_tensor_spec *tensor)
{
    return tensor->shares ? find_tensor(c, tensor->shares) : tensor;
}

static int64_t bytes_needed(const tr_tensor_spec *tensor)
{
    tr_span span;
    return tr_spec_span(tensor, &span) ? span.end : 0;
}

int64_t tr_storage_bytes(const tr_case *c, const tr_tensor_spec *owner)
{
    if (owner->storage)
        return tr_bytes_of(owner->dtype, owner->storage);
    int64_t bytes = 0;
    for (int i = 0; i < c->op->params; i++)
        for (int member = 0; member < c->spec[i].tensors; member++)
            if (tr_storage_owner(c, &c->spec[i].tensor[member]) == owner)
                bytes = tr_max64(bytes, bytes_needed(&c->spec[i].tensor[member]));
    return bytes;
}

int64_t tr_storage_length(const tr_case *c, const tr_tensor_spec *tensor)
{
    int64_t bytes = tr_storage_bytes(c, tr_storage_owner(c, tensor));
    return tensor->dtype == TR_I4 ? tr_capped_mul(bytes, 2) : bytes / tr_dtype_size(tensor->dtype);
}

int tr_storage_shape(const tr_case *c, const tr_tensor_spec *tensor, int64_t shape[TR_SPEC_RANK])
{
    if (tensor->has_strides || tensor->offset || tensor->storage || tensor->shares) {
        shape[0] = tr_storage_length(c, tensor);
        return 1;
    }
    memcpy(shape, tensor->shape, sizeof tensor->shape);
    return tensor->rank;
}

static tr_status complete_param(tr_case *c, int index)
{
    const tr_param *param = &c->op->param[index];
    if (param->fallback)
        return tr_parse_value(c, index, param->fallback);
    if (tr_member_kind(param->kind) == TR_PARAM_OUT && !param->is_unsupported)
        tr_case_add_outputs(c, index, TR_NO_DTYPE);
    else if (param->is_optional)
        c->spec[index].state = TR_GIVEN_NULL;
    else
        return tr_fail(TR_INVALID, c->op->name, "%s is missing; toprope ops %s lists the arguments",
                       param->name, c->op->name);
    return TR_OK;
}

static tr_status check_sharing(const tr_case *c, const char *name, const tr_tensor_spec *tensor)
{
    if (!tensor->shares)
        return TR_OK;
    const tr_tensor_spec *owner = find_tensor(c, tensor->shares);
    if (!owner || owner->shares)
        return tr_fail(TR_INVALID, name, "shares=%s must name a tensor with a storage of its own",
                       tensor->shares);
    return TR_OK;
}

tr_status tr_case_complete(tr_case *c)
{
    for (int i = 0; i < c->op->params; i++)
        if (c->spec[i].state == TR_LEFT_OUT)
            TR_TRY(complete_param(c, i));
    for (int i = 0; i < c->op->params; i++)
        for (int member = 0; member < c->spec[i].tensors; member++)
            TR_TRY(check_sharing(c, c->op->param[i].name, &c->spec[i].tensor[member]));
    return TR_OK;
}

void tr_spec_strides(const tr_tensor_spec *tensor, int64_t stride[TR_SPEC_RANK])
{
    int64_t dense = 1;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        stride[axis] = tensor->has_strides ? tensor->stride[axis] : dense;
        dense = tr_capped_mul(dense, tr_max64(tensor->shape[axis], 1));
    }
}

int64_t tr_spec_count(const tr_tensor_spec *tensor)
{
    int64_t count = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        count = tr_capped_mul(count, tr_max64(tensor->shape[axis], 0));
    return count;
}

tr_view tr_spec_view(const tr_tensor_spec *tensor)
{
    int64_t stride[TR_SPEC_RANK];
    tr_spec_strides(tensor, stride);
    int skipped = tensor->rank > TR_MAX_RANK ? tensor->rank - TR_MAX_RANK : 0;
    tr_view view = {.dtype = tensor->dtype, .offset = tensor->offset};
    for (int axis = skipped; axis < tensor->rank; axis++) {
        view.shape[view.rank] = tensor->shape[axis];
        view.stride[view.rank++] = stride[axis];
    }
    return view;
}

// Not tr_checked_span, which judges the library and stops at TR_MAX_RANK.
bool tr_spec_span(const tr_tensor_spec *tensor, tr_span *span)
{
    int64_t stride[TR_SPEC_RANK], count = tr_spec_count(tensor);
    tr_spec_strides(tensor, stride);
    *span = (tr_span){0, 0};
    if (count == 0 || count == INT64_MAX)
        return count == 0;
    int64_t edge[2] = {tensor->offset, tensor->offset}; // the last element and the first
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t reach;
        if (__builtin_mul_overflow(stride[axis], tensor->shape[axis] - 1, &reach) ||
            __builtin_add_overflow(edge[reach < 0], reach, &edge[reach < 0]))
            return false;
    }
    if (edge[1] < 0 || edge[0] == INT64_MAX)
        return false;
    span->first = tensor->dtype == TR_I4 ? edge[1] / 2 : tr_bytes_of(tensor->dtype, edge[1]);
    span->end = tr_bytes_of(tensor->dtype, edge[0] + 1);
    return span->end != INT64_MAX;
}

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
