// The checks that every operator shares, on every route: nulls, ranks, dtypes, formats and sizes.
#include "ops/schema.h"

#include "ops/each.h"
#include "ops/rules.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LIST_LENGTH = 1 << 20 };

static int compare_name(const void *name, const void *op)
{
    return strcmp(name, ((const tr_op *)op)->name);
}

const tr_op *tr_find_op(const char *name)
{
    return bsearch(name, tr_ops, (size_t)tr_op_count, sizeof *tr_ops, compare_name);
}

static tr_status check_dtype(tr_plan *p, const tr_param *param, tr_dtype dtype, int64_t given)
{
    if (tr_dtype_in(dtype, param->dtypes))
        return TR_OK;
    return tr_refuse(p, "%s has dtype %s (aclDataType %" PRId64 "); allowed: %s", param->name,
                     dtype == TR_NO_DTYPE ? "unsupported" : tr_dtype_name(dtype), given,
                     tr_dtype_set_text(param->dtypes).text);
}

// Formats that only name the axes are plain. So is FRACTAL_NZ over flat storage: ggml tags weights
// so after aclnnTransMatmulWeight, which leaves them as they are.
static bool is_plain_format(const aclTensor *tensor)
{
    switch (tensor->format) {
    case ACL_FORMAT_ND:
    case ACL_FORMAT_UNDEFINED:
    case ACL_FORMAT_NC:
    case ACL_FORMAT_NCL:
    case ACL_FORMAT_NCHW:
    case ACL_FORMAT_NHWC:
    case ACL_FORMAT_HWCN:
    case ACL_FORMAT_NCDHW:
    case ACL_FORMAT_NDHWC:
        return true;
    default:
        return tensor->format == ACL_FORMAT_FRACTAL_NZ && tensor->storage_rank <= 1;
    }
}

static tr_status bind_view(tr_plan *p, const tr_param *param, const aclTensor *tensor, int slot)
{
    if (tensor->rank > TR_MAX_RANK)
        return tr_refuse(p, "%s has rank %" PRIu64 "; the limit is %d", param->name, tensor->rank,
                         TR_MAX_RANK);
    TR_TRY(check_dtype(p, param, tensor->view.dtype, tensor->data_type));
    TR_TRY(tr_set_slot_view(p, slot, &tensor->view));
    tr_param_kind kind = tr_member_kind(param->kind);
    if (kind == TR_PARAM_OUT || kind == TR_PARAM_INOUT)
        return tr_check_writable(p, &p->slot[slot]->view);
    return tensor->on_host ? tr_make_constant(p, slot, tensor->data) : TR_OK;
}

// Adds the tensor's slot, as the plan's last.
static tr_status bind_tensor(tr_plan *p, const tr_param *param, int position,
                             const aclTensor *tensor)
{
    if (!is_plain_format(tensor))
        return tr_refuse(p, "%s has the private format %d; only strided formats such as ND work",
                         param->name, tensor->format);
    tr_slot *slot = tr_add_slot(p, param->name);
    if (!slot)
        return TR_NO_MEMORY;
    slot->data = tensor->data;
    slot->parameter = position;
    if (!tensor->is_inferred || tr_member_kind(param->kind) != TR_PARAM_OUT)
        return bind_view(p, param, tensor, p->slots - 1);
    slot->view = (tr_view){.rank = TR_INFERRED, .dtype = tensor->view.dtype, .slot = p->slots - 1};
    if (tensor->data_type == ACL_DT_UNDEFINED)
        return TR_OK;
    return check_dtype(p, param, tensor->view.dtype, tensor->data_type);
}

static tr_status bind_value(tr_plan *p, const tr_param *param, int position,
                            const aclTensor *tensor, int64_t *value)
{
    TR_TRY(bind_tensor(p, param, position, tensor));
    const tr_view *view = &p->slot[p->slots - 1]->view;
    if (tr_count(view) != 1)
        return tr_refuse(p, "%s has shape %s; it must hold one value", param->name,
                         tr_shape_text(view).text);
    if (!tensor->on_host)
        return tr_refuse(p, "the value of %s is needed, but only its shape is known", param->name);
    *value = tr_value_of(p, view).bits;
    return TR_OK;
}

static tr_status bind_scalar(tr_plan *p, const tr_param *param, int position,
                             const aclScalar *scalar)
{
    tr_dtype dtype = tr_dtype_from_acl(scalar->data_type);
    TR_TRY(check_dtype(p, param, dtype, scalar->data_type));
    tr_slot *slot = tr_add_slot(p, param->name);
    if (!slot)
        return TR_NO_MEMORY;
    slot->parameter = position;
    slot->view = (tr_view){.dtype = dtype, .slot = p->slots - 1, .is_number = true};
    slot->span.end = tr_dtype_size(dtype);
    return tr_make_constant(p, p->slots - 1, scalar->value);
}

static tr_status bind_member(tr_plan *p, const tr_param *param, int position, tr_value list,
                             int member)
{
    bool is_scalar = param->kind == TR_PARAM_SCALARS;
    if (is_scalar ? !list.scalars->value[member] : !list.list->value[member])
        return tr_fail(TR_NULL_ARGUMENT, p->name, "%s[%d] is null", param->name, member);
    TR_TRY(is_scalar ? bind_scalar(p, param, position, list.scalars->value[member])
                     : bind_tensor(p, param, position, list.list->value[member]));
    p->slot[p->slots - 1]->member = member;
    return TR_OK;
}

// Planning functions get copies of the views that they read, and the slots' own of the others.
static tr_status bind_list(tr_plan *p, const tr_param *param, int position, tr_value list,
                           tr_arg *arg)
{
    uint64_t size = param->kind == TR_PARAM_SCALARS ? list.scalars->size : list.list->size;
    if (size > MAX_LIST_LENGTH)
        return tr_refuse(p, "%s holds %" PRIu64 " %s; the limit is %d", param->name, size,
                         tr_is_list(param->kind) ? "tensors" : "scalars", MAX_LIST_LENGTH);
    bool is_written = param->kind == TR_PARAM_OUT_LIST || param->kind == TR_PARAM_INOUT_LIST;
    void *members = tr_plan_take(p, size * (is_written ? sizeof(tr_view *) : sizeof(tr_view)));
    if (!members)
        return TR_NO_MEMORY;
    *arg = is_written ? (tr_arg){.outputs = {members, (int)size}}
                      : (tr_arg){.list = {members, (int)size}};
    for (int member = 0; member < (int)size; member++) {
        TR_TRY(bind_member(p, param, position, list, member));
        if (is_written)
            ((tr_view **)members)[member] = &p->slot[p->slots - 1]->view;
        else
            ((tr_view *)members)[member] = p->slot[p->slots - 1]->view;
    }
    return TR_OK;
}

static tr_status check_range(tr_plan *p, const tr_param *param, int64_t value)
{
    if (value >= param->least && value <= param->most)
        return TR_OK;
    const char *verb = tr_is_array(param->kind) ? "has length" : "is";
    if (param->most == INT64_MAX)
        return tr_refuse(p, "%s %s %" PRId64 "; allowed: %" PRId64 " or more", param->name, verb,
                         value, param->least);
    return tr_refuse(p, "%s %s %" PRId64 "; allowed: %" PRId64 " to %" PRId64, param->name, verb,
                     value, param->least, param->most);
}

static tr_status bind(tr_plan *p, const tr_param *param, int position, tr_value value, tr_arg *arg)
{
    switch (param->kind) {
    case TR_PARAM_IN:
    case TR_PARAM_OUT:
    case TR_PARAM_INOUT:
        TR_TRY(bind_tensor(p, param, position, value.tensor));
        arg->view = &p->slot[p->slots - 1]->view;
        break;
    case TR_PARAM_SCALAR:
        TR_TRY(bind_scalar(p, param, position, value.scalar));
        arg->view = &p->slot[p->slots - 1]->view;
        break;
    case TR_PARAM_VALUE:
        return bind_value(p, param, position, value.tensor, &arg->integer);
    case TR_PARAM_LIST:
    case TR_PARAM_OUT_LIST:
    case TR_PARAM_INOUT_LIST:
    case TR_PARAM_SCALARS:
        return bind_list(p, param, position, value, arg);
    case TR_PARAM_INTS:
        arg->ints = (tr_ints){value.ints->value, (int64_t)value.ints->size};
        return check_range(p, param, arg->ints.count);
    case TR_PARAM_BOOLS:
        arg->bools = (tr_bools){value.bools->value, (int64_t)value.bools->size};
        return check_range(p, param, arg->bools.count);
    case TR_PARAM_FLOATS:
        arg->floats = (tr_floats){value.floats->value, (int64_t)value.floats->size};
        return check_range(p, param, arg->floats.count);
    case TR_PARAM_INT:
    case TR_PARAM_BOOL:
        arg->integer = value.integer;
        return check_range(p, param, value.integer);
    case TR_PARAM_REAL:
        arg->real = value.real;
        break;
    case TR_PARAM_DTYPE:
        arg->dtype = value.integer == (int32_t)value.integer
                         ? tr_dtype_from_acl((aclDataType)value.integer)
                         : TR_NO_DTYPE;
        return check_dtype(p, param, arg->dtype, value.integer);
    case TR_PARAM_STRING:
        arg->string = value.string;
        break;
    }
    return TR_OK;
}

static bool is_null(const tr_param *param, tr_value value)
{
    // The pointers of the union all have one representation.
    return (param->kind <= TR_PARAM_FLOATS || param->kind == TR_PARAM_STRING) && !value.tensor;
}

static tr_status check_channels_first(tr_plan *p, const tr_param *param, tr_value value)
{
    aclFormat format = tr_is_tensor(param->kind) ? value.tensor->format : ACL_FORMAT_ND;
    if (format != ACL_FORMAT_NHWC && format != ACL_FORMAT_NDHWC && format != ACL_FORMAT_HWCN)
        return TR_OK;
    return tr_refuse(p,
                     "%s has format %d, whose channels are not axis 1; give its shape as N, C, ... "
                     "and its layout as strides",
                     param->name, format);
}

// Nulls are judged before anything else, so that their status does not depend on other mistakes.
static tr_status bind_all(tr_plan *p, const tr_op *op, const tr_value *value, tr_arg *arg)
{
    for (int i = 0; i < op->params; i++)
        if (is_null(&op->param[i], value[i]) && !op->param[i].is_optional)
            return tr_fail(TR_NULL_ARGUMENT, p->name, "%s is null", op->param[i].name);
    for (int i = 0; i < op->params; i++) {
        const tr_param *param = &op->param[i];
        arg[i] = (tr_arg){.ints = {NULL, 0}};
        if (is_null(param, value[i]))
            continue;
        if (param->is_unsupported)
            return tr_refuse(p, "%s is not implemented; it must be null", param->name);
        if (op->is_channels_first)
            TR_TRY(check_channels_first(p, param, value[i]));
        TR_TRY(bind(p, param, i, value[i], &arg[i]));
    }
    return TR_OK;
}

static tr_status report_output(tr_plan *p, const tr_param *param, const tr_view *planned,
                               const aclTensor *given)
{
    if (!given->is_inferred)
        return TR_OK;
    tr_view view = *planned;
    TR_TRY(check_dtype(p, param, view.dtype, tr_dtype_to_acl(view.dtype)));
    tr_make_dense(&view);
    aclTensor *output = (aclTensor *)given;
    output->view = view;
    output->rank = (uint64_t)view.rank;
    output->data_type = tr_dtype_to_acl(view.dtype);
    return TR_OK;
}

static tr_status report_inferred(tr_plan *p, const tr_op *op, const tr_value *value,
                                 const tr_arg *arg)
{
    for (int i = 0; i < op->params; i++) {
        const tr_param *param = &op->param[i];
        if (param->kind == TR_PARAM_OUT && value[i].tensor)
            TR_TRY(report_output(p, param, arg[i].view, value[i].tensor));
        for (int k = 0; param->kind == TR_PARAM_OUT_LIST && k < arg[i].outputs.count; k++)
            TR_TRY(report_output(p, param, arg[i].outputs.view[k], value[i].list->value[k]));
    }
    return TR_OK;
}

static tr_status build(tr_plan *p, const tr_op *op, const tr_value *value)
{
    tr_arg arg[TR_MAX_PARAMS];
    TR_TRY(bind_all(p, op, value, arg));
    TR_TRY(op->is_foreach ? tr_plan_each(p, op, arg) : op->plan(p, arg));
    return report_inferred(p, op, value, arg);
}

void (*tr_on_planned)(const tr_op *op, const tr_value *value, tr_plan *p);

tr_status tr_plan_op(tr_plan *p, const tr_op *op, const tr_value *value)
{
    tr_plan_init(p, op->name);
    tr_status status = build(p, op, value);
    if (status != TR_OK)
        tr_plan_release(p);
    else if (tr_on_planned)
        tr_on_planned(op, value, p);
    return status;
}
