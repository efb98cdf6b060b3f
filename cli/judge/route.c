#include "judge/route.h"

#include <math.h>

static bool has_kind(const tr_op *op, tr_param_kind kind)
{
    for (int i = 0; i < op->params; i++)
        if (op->param[i].kind == kind)
            return true;
    return false;
}

static bool has_list(const tr_op *op)
{
    for (int i = 0; i < op->params; i++)
        if (tr_member_kind(op->param[i].kind) != op->param[i].kind)
            return true;
    return false;
}

bool tr_is_on_route(const tr_op *op, tr_case_route route, bool is_foreign)
{
    if (route == TR_ROUTE_ACLNN)
        return op->header != NULL;
    if (is_foreign)
        return route == TR_ROUTE_DIRECT && !op->header;
    return !has_list(op) && (route == TR_ROUTE_DIRECT || !has_kind(op, TR_PARAM_INOUT));
}

int tr_output_place(const tr_op *op, int param)
{
    int place = 0;
    for (int i = 0; i < param; i++)
        place += op->param[i].kind == TR_PARAM_OUT;
    return place;
}

tr_param_kind tr_as_attribute(const tr_case *c, int param, tr_spec *attribute)
{
    *attribute = c->spec[param];
    if (c->op->param[param].kind == TR_PARAM_BOOLS)
        return TR_PARAM_INTS;
    if (c->op->param[param].kind != TR_PARAM_SCALAR)
        return c->op->param[param].kind;
    tr_number value = tr_cast(attribute->tensor->dtype, attribute->tensor->data.value[0]);
    attribute->integer = value.bits;
    attribute->real = value.re;
    return value.kind == TR_NUMBER_INEXACT ? TR_PARAM_REAL : TR_PARAM_INT;
}

static bool is_attribute(const tr_case *c, int param)
{
    return tr_is_attribute(c->op->param[param].kind) && c->spec[param].state == TR_GIVEN;
}

// With no tensor to read, as in a range, the numbers settle the shape and the compute type too.
static bool reads_no_tensor(const tr_op *op)
{
    return !has_kind(op, TR_PARAM_IN) && !has_kind(op, TR_PARAM_INOUT);
}

// An attribute arrives as an i64 or an f64 scalar.
static bool scalar_survives(const tr_op *op, const tr_param *param, tr_dtype dtype)
{
    tr_dtype arrives = tr_dtype_in(dtype, TR_INEXACT) ? TR_F64 : TR_I64;
    if (dtype == arrives)
        return true;
    return !reads_no_tensor(op) &&
           !tr_dtype_in(dtype, TR_SET(TR_BOOL) | TR_SET(TR_U64) | TR_COMPLEX) &&
           tr_dtype_in(dtype, param->dtypes) && tr_dtype_in(arrives, param->dtypes);
}

static bool loses_digits(const tr_case *c, int param)
{
    tr_spec attribute;
    return c->route == TR_ROUTE_DIRECT && is_attribute(c, param) &&
           tr_as_attribute(c, param, &attribute) == TR_PARAM_REAL && !isnan(attribute.real) &&
           (float)attribute.real != attribute.real;
}

static bool needs_every_digit(const tr_case *c)
{
    for (int i = 0; i < c->op->params; i++)
        if (tr_is_tensor(c->op->param[i].kind) && c->spec[i].tensors &&
            tr_dtype_in(c->spec[i].tensor->dtype, TR_SET(TR_F64) | TR_SET(TR_C128)))
            return true;
    return reads_no_tensor(c->op);
}

static const char *argument_obstacle(const tr_case *c, int index)
{
    const tr_param *param = &c->op->param[index];
    const tr_spec *spec = &c->spec[index];
    if (spec->state != TR_GIVEN) {
        bool is_noticed = tr_is_tensor(param->kind) || (param->is_optional && !param->fallback);
        return is_noticed ? NULL : "takes no null in place of an attribute";
    }
    if (spec->tensors && (spec->tensor->has_strides || spec->tensor->offset))
        return "takes no views";
    if (param->kind == TR_PARAM_SCALAR && !scalar_survives(c->op, param, spec->tensor->dtype))
        return "takes no scalar of that dtype";
    if (loses_digits(c, index) && needs_every_digit(c))
        return "would round a number to f32, and the call needs all its digits";
    return NULL;
}

// Whether planning, left to itself, gives the outputs that the case states.
static bool infers_outputs(tr_case *c)
{
    tr_tensor_spec *stated[TR_MAX_PARAMS] = {0};
    for (int i = 0; i < c->op->params; i++)
        if (c->op->param[i].kind == TR_PARAM_OUT && c->spec[i].tensors) {
            stated[i] = c->spec[i].tensor;
            tr_case_add_tensors(c, i, 1);
        }
    bool agrees = tr_case_infer(c) == TR_OK;
    for (int i = 0; i < c->op->params; i++) {
        if (!stated[i])
            continue;
        tr_view said = tr_spec_view(stated[i]), inferred = tr_spec_view(c->spec[i].tensor);
        agrees &= said.dtype == inferred.dtype && tr_same_shape(&said, &inferred);
        c->spec[i].tensor = stated[i];
    }
    return agrees;
}

static bool has_output(const tr_case *c)
{
    for (int i = 0; i < c->op->params; i++)
        if (c->op->param[i].kind == TR_PARAM_OUT && c->spec[i].state == TR_GIVEN)
            return true;
    return false;
}

const char *tr_route_obstacle(tr_case *c)
{
    if (c->route != TR_ROUTE_ACLNN && c->is_counted)
        return "cannot report a shape that data decides";
    for (int i = 0; c->route != TR_ROUTE_ACLNN && i < c->op->params; i++) {
        const char *obstacle = argument_obstacle(c, i);
        if (obstacle)
            return obstacle;
    }
    // Graph operators have one right form for each output, so any other is theirs to refuse.
    bool is_planned = c->status == TR_OK || c->status == TR_BAD_DATA;
    if (c->route == TR_ROUTE_GRAPH && is_planned && !has_output(c))
        return "needs an output";
    if (c->route == TR_ROUTE_GRAPH && c->op->header && is_planned && !infers_outputs(c))
        return "infers its outputs, and would not infer these";
    return NULL;
}

void tr_fit_to_route(tr_case *c)
{
    for (int i = 0; i < c->op->params; i++) {
        if (!loses_digits(c, i))
            continue;
        tr_spec *spec = &c->spec[i];
        if (c->op->param[i].kind == TR_PARAM_REAL) {
            spec->real = (float)spec->real;
        } else {
            tr_number *rounded = tr_take_zeroed(&c->arena, 1, sizeof *rounded);
            *rounded = tr_cast(TR_F32, spec->tensor->data.value[0]);
            spec->tensor->data.value = rounded;
        }
    }
}
