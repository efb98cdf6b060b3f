#include "case/json.h"

#include "case/data.h"

#include <math.h>

void tr_add_json_integers(cJSON *object, const char *name, const int64_t *value, int64_t count)
{
    tr_buffer text = {0};
    tr_print_integers(&text, value, count);
    cJSON_AddRawToObject(object, name, text.text);
    tr_buffer_release(&text);
}

// What JSON has no number for is a string: "nan", "-inf", "1+2j".
static cJSON *number_json(tr_dtype dtype, tr_number value)
{
    tr_buffer text = {0};
    tr_print_number(&text, dtype, value);
    bool is_plain = isfinite(value.re) && !tr_dtype_in(dtype, TR_COMPLEX);
    cJSON *json = is_plain ? cJSON_CreateRaw(text.text) : cJSON_CreateString(text.text);
    tr_buffer_release(&text);
    return json;
}

void tr_add_json_integer(cJSON *object, const char *name, int64_t value)
{
    cJSON_AddItemToObject(object, name, number_json(TR_I64, tr_integer(value)));
}

static void add_text(cJSON *object, const char *name, const char *text)
{
    cJSON_AddItemToObject(object, name, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

static cJSON *data_json(const tr_tensor_spec *tensor, tr_param_kind kind)
{
    tr_data data = tensor->data;
    if (data.kind == TR_DATA_DEFAULT && (kind == TR_PARAM_OUT || tensor->shares))
        return cJSON_CreateNull();
    if (data.kind == TR_DATA_DEFAULT)
        data = tr_default_range(tensor->dtype);
    cJSON *json = cJSON_CreateObject();
    if (data.kind == TR_DATA_RANGE) {
        cJSON_AddNumberToObject(json, "low", data.low);
        cJSON_AddNumberToObject(json, "high", data.high);
        cJSON_AddBoolToObject(json, "distinct", data.is_distinct);
        cJSON_AddBoolToObject(json, "special", data.has_special);
        return json;
    }
    cJSON *values = cJSON_AddArrayToObject(json, "values");
    for (int64_t i = 0; i < data.count; i++)
        cJSON_AddItemToArray(values, number_json(tensor->dtype, data.value[i]));
    return json;
}

static cJSON *tensor_json(const tr_case *c, const tr_tensor_spec *tensor, tr_param_kind kind)
{
    int64_t stride[TR_SPEC_RANK];
    tr_spec_strides(tensor, stride);
    cJSON *json = cJSON_CreateObject();
    add_text(json, "dtype", tr_dtype_name(tensor->dtype));
    tr_add_json_integers(json, "shape", tensor->shape, tensor->rank);
    tr_add_json_integers(json, "strides", stride, tensor->rank);
    tr_add_json_integer(json, "offset", tensor->offset);
    tr_add_json_integer(json, "storage", tr_storage_length(c, tensor));
    add_text(json, "shares", tensor->shares);
    cJSON_AddItemToObject(json, "data", data_json(tensor, kind));
    return json;
}

static cJSON *member_json(const tr_case *c, const tr_tensor_spec *tensor, tr_param_kind kind)
{
    if (kind != TR_PARAM_SCALAR)
        return tensor_json(c, tensor, kind);
    cJSON *json = cJSON_CreateObject();
    add_text(json, "dtype", tr_dtype_name(tensor->dtype));
    cJSON_AddItemToObject(json, "value", number_json(tensor->dtype, tensor->data.value[0]));
    return json;
}

// Of a list or an array; a spec holds only one of these.
static cJSON *items_json(const tr_case *c, const tr_param *param, const tr_spec *spec)
{
    cJSON *json = cJSON_CreateArray();
    for (int i = 0; i < spec->tensors; i++)
        cJSON_AddItemToArray(json, member_json(c, &spec->tensor[i], tr_member_kind(param->kind)));
    for (int64_t i = 0; i < spec->ints.count; i++)
        cJSON_AddItemToArray(json,
                             number_json(tr_integer_dtype(param), tr_integer(spec->ints.value[i])));
    for (int64_t i = 0; i < spec->floats.count; i++)
        cJSON_AddItemToArray(json, number_json(TR_F64, tr_real(spec->floats.value[i])));
    return json;
}

static cJSON *value_json(const tr_case *c, const tr_param *param, const tr_spec *spec)
{
    if (spec->state != TR_GIVEN)
        return cJSON_CreateNull();
    if (tr_is_array(param->kind) || tr_member_kind(param->kind) != param->kind)
        return items_json(c, param, spec);
    switch (param->kind) {
    case TR_PARAM_INT:
    case TR_PARAM_BOOL:
        return number_json(tr_integer_dtype(param), tr_integer(spec->integer));
    case TR_PARAM_REAL:
        return number_json(TR_F64, tr_real(spec->real));
    case TR_PARAM_DTYPE:
        return cJSON_CreateString(tr_dtype_name((tr_dtype)spec->integer));
    case TR_PARAM_STRING:
        return cJSON_CreateString(spec->string);
    default:
        return member_json(c, spec->tensor, param->kind);
    }
}

cJSON *tr_case_json(const tr_case *c)
{
    cJSON *json = cJSON_CreateObject();
    add_text(json, "name", c->name);
    add_text(json, "op", c->op->name);
    tr_buffer text = {0};
    tr_print_arguments(&text, c);
    add_text(json, "text", text.text);
    tr_buffer_release(&text);
    tr_add_json_integer(json, "seed", (int64_t)c->seed);
    tr_add_json_integer(json, "status", c->status);
    add_text(json, "defect", c->defect);
    tr_add_json_integer(json, "threads", c->threads);
    cJSON_AddBoolToObject(json, "extension", c->is_extension);
    cJSON_AddNumberToObject(json, "ulps", c->tolerance.ulps);
    add_text(json, "terms", tr_terms_names[c->tolerance.terms]);
    cJSON *args = cJSON_AddObjectToObject(json, "args");
    for (int i = 0; i < c->op->params; i++)
        cJSON_AddItemToObject(args, c->op->param[i].name,
                              value_json(c, &c->op->param[i], &c->spec[i]));
    return json;
}
