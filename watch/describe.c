#include "describe.h"

#include "case/data.h"

#include <string.h>

void tr_give_values(tr_case *c, tr_tensor_spec *tensor, const void *storage)
{
    tr_walk walk = tr_walk_of(tensor);
    tr_number *value = tr_take_zeroed(&c->arena, walk.count, sizeof *value);
    for (; walk.index < walk.count; tr_walk_next(&walk))
        value[walk.index] = tr_get(tensor->dtype, storage, walk.place);
    if (walk.count)
        tensor->data = (tr_data){.kind = TR_DATA_VALUES, .value = value, .count = walk.count};
}

const char *tr_described_storage(const tr_tensor_spec *tensor, const tr_view *view,
                                 const void *data)
{
    int64_t before = tensor->offset - view->offset;
    return (const char *)data -
           (view->dtype == TR_I4 ? before / 2 : before * tr_dtype_size(view->dtype));
}

// A view may reach below its address, but a case's may not reach below its storage.
static void describe_tensor(tr_case *c, tr_tensor_spec *tensor, const aclTensor *given)
{
    const tr_view *view = &given->view;
    tr_span span;
    tr_checked_span(view, &span);
    int64_t below = span.first < 0 ? -span.first / tr_dtype_size(view->dtype) : 0;
    *tensor = (tr_tensor_spec){.dtype = view->dtype,
                               .rank = view->rank,
                               .offset = view->offset + (view->dtype == TR_I4 ? 2 * below : below),
                               .has_strides = !tr_is_dense(view)};
    memcpy(tensor->shape, view->shape, view->rank * sizeof *view->shape);
    memcpy(tensor->stride, view->stride, view->rank * sizeof *view->stride);
    if (given->on_host)
        tr_give_values(c, tensor, tr_described_storage(tensor, view, given->data));
}

static void describe_scalar(tr_case *c, tr_tensor_spec *tensor, const aclScalar *scalar)
{
    *tensor = (tr_tensor_spec){.dtype = tr_dtype_from_acl(scalar->data_type)};
    tr_give_values(c, tensor, scalar->value);
}

static void describe_array(tr_case *c, tr_spec *spec, tr_param_kind kind, tr_value value)
{
    if (kind == TR_PARAM_FLOATS) {
        float *copy = tr_take_zeroed(&c->arena, value.floats->size, sizeof *copy);
        for (uint64_t i = 0; i < value.floats->size; i++)
            copy[i] = value.floats->value[i];
        spec->floats = (tr_floats){copy, (int64_t)value.floats->size};
        return;
    }
    uint64_t size = kind == TR_PARAM_INTS ? value.ints->size : value.bools->size;
    int64_t *copy = tr_take_zeroed(&c->arena, size, sizeof *copy);
    for (uint64_t i = 0; i < size; i++)
        copy[i] = kind == TR_PARAM_INTS ? value.ints->value[i] : value.bools->value[i];
    spec->ints = (tr_ints){copy, (int64_t)size};
}

static void describe_tensors(tr_case *c, int param, const tr_value *value)
{
    tr_param_kind kind = c->op->param[param].kind;
    tr_value own = value[param];
    int count = (int)(tr_is_list(kind)           ? own.list->size
                      : kind == TR_PARAM_SCALARS ? own.scalars->size
                                                 : 1);
    tr_tensor_spec *tensor = tr_case_add_tensors(c, param, count);
    for (int i = 0; i < count; i++) {
        if (tr_is_attribute(kind))
            describe_scalar(c, &tensor[i],
                            kind == TR_PARAM_SCALAR ? own.scalar : own.scalars->value[i]);
        else
            describe_tensor(c, &tensor[i], tr_descriptor_of(c->op, value, param, i));
    }
}

static void describe_argument(tr_case *c, int param, const tr_value *value)
{
    tr_param_kind kind = c->op->param[param].kind;
    tr_spec *spec = &c->spec[param];
    tr_value own = value[param];
    spec->state = TR_GIVEN;
    if (kind == TR_PARAM_INT || kind == TR_PARAM_BOOL)
        spec->integer = own.integer;
    else if (kind == TR_PARAM_DTYPE)
        spec->integer = tr_dtype_from_acl((aclDataType)own.integer);
    else if (kind == TR_PARAM_REAL)
        spec->real = own.real;
    else if (!own.tensor)
        spec->state = TR_GIVEN_NULL;
    else if (kind == TR_PARAM_STRING)
        spec->string = tr_take_text(&c->arena, own.string, strlen(own.string));
    else if (tr_is_array(kind))
        describe_array(c, spec, kind, own);
    else
        describe_tensors(c, param, value);
}

// Puts an output in the storage of an input that it overlaps, if its elements line up there.
static bool share(tr_tensor_spec *out, const aclTensor *out_given, const tr_tensor_spec *in,
                  const aclTensor *in_given)
{
    tr_span a;
    tr_span b;
    tr_checked_span(&out_given->view, &a);
    tr_checked_span(&in_given->view, &b);
    int64_t apart = (int64_t)((uintptr_t)out_given->data - (uintptr_t)in_given->data);
    if (!out_given->data || in_given->on_host || a.first + apart >= b.end ||
        b.first >= a.end + apart)
        return false;
    const char *storage = tr_described_storage(in, &in_given->view, in_given->data);
    int64_t shift = (const char *)out_given->data - storage;
    int64_t size = tr_dtype_size(out->dtype);
    if (shift % size != 0 || shift + a.first < 0)
        return false;
    out->offset = out_given->view.offset + shift / size;
    return true;
}

// A member of a list is matched with the same member of other lists, as in-place forms pass them.
static void find_shared_storage(tr_case *c, int param, int member, const tr_value *value)
{
    const tr_op *op = c->op;
    tr_tensor_spec *out = &c->spec[param].tensor[member];
    for (int i = 0; i < op->params && !out->shares; i++) {
        int other = tr_is_list(op->param[i].kind) ? member : 0;
        if (tr_member_kind(op->param[i].kind) == TR_PARAM_IN && other < c->spec[i].tensors &&
            share(out, tr_descriptor_of(op, value, param, member), &c->spec[i].tensor[other],
                  tr_descriptor_of(op, value, i, other)))
            out->shares = tr_tensor_name(c, i, other);
    }
}

void tr_describe_call(tr_case *c, const tr_op *op, const tr_value *value)
{
    tr_case_init(c, op);
    for (int i = 0; i < op->params; i++)
        describe_argument(c, i, value);
    for (int i = 0; i < op->params; i++)
        for (int member = 0; member < c->spec[i].tensors; member++)
            if (tr_member_kind(op->param[i].kind) == TR_PARAM_OUT)
                find_shared_storage(c, i, member, value);
}
