// Arguments as text, which parse.c reads back.
#include "case/case.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The fewest digits that `dtype` reads back as the same value.
static void print_real(tr_buffer *to, tr_dtype dtype, double value, bool with_sign)
{
    char text[32] = "nan";
    for (int digits = 1; digits <= 17 && !isnan(value); digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (tr_cast(dtype, tr_real(strtod(text, NULL))).re == value)
            break;
    }
    if (fabs(value) < 1e15 && value == trunc(value))
        snprintf(text, sizeof text, "%.0f", value);
    tr_append(to, "%s%s", with_sign && *text != '-' ? "+" : "", text);
}

void tr_print_number(tr_buffer *to, tr_dtype dtype, tr_number value)
{
    value = tr_cast(dtype == TR_I4 ? TR_I8 : dtype, value);
    if (dtype == TR_BOOL) {
        tr_append(to, "%s", value.bits ? "true" : "false");
    } else if (dtype == TR_U64) {
        tr_append(to, "%" PRIu64, (uint64_t)value.bits);
    } else if (!tr_dtype_in(dtype, TR_INEXACT)) {
        tr_append(to, "%" PRId64, value.bits);
    } else {
        print_real(to, dtype, value.re, false);
        if (tr_dtype_in(dtype, TR_COMPLEX)) {
            print_real(to, dtype, value.im, true);
            tr_append(to, "j");
        }
    }
}

void tr_print_integers(tr_buffer *to, const int64_t *value, int64_t count)
{
    tr_append(to, "[");
    for (int64_t i = 0; i < count; i++)
        tr_append(to, "%s%" PRId64, i ? "," : "", value[i]);
    tr_append(to, "]");
}

void tr_print_choices(tr_buffer *to, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        tr_append(to, "%s%s", i ? ", " : "one of ", names[i]);
}

static void print_values(tr_buffer *to, tr_dtype dtype, const tr_number *value, int64_t count)
{
    tr_append(to, "[");
    for (int64_t i = 0; i < count; i++) {
        tr_append(to, "%s", i ? "," : "");
        tr_print_number(to, dtype, value[i]);
    }
    tr_append(to, "]");
}

// In full, because the text may be read from a file in another folder.
static void print_path(tr_buffer *to, const tr_data *data)
{
    char *full = data->is_portable ? NULL : realpath(data->path, NULL);
    const char *path = full ? full : data->path;
    tr_append(to, strchr(path, '\'') ? ":\"%s\"" : ":'%s'", path);
    free(full);
}

static void print_data(tr_buffer *to, tr_dtype dtype, const tr_data *data)
{
    switch (data->kind) {
    case TR_DATA_DEFAULT:
        break;
    case TR_DATA_RANGE:
        tr_append(to, ":range=");
        print_values(to, TR_F64, (tr_number[]){tr_real(data->low), tr_real(data->high)}, 2);
        tr_append(to, "%s%s", data->is_distinct ? ":distinct" : "",
                  data->has_special ? ":special" : "");
        break;
    case TR_DATA_IOTA:
        tr_append(to, ":iota");
        break;
    case TR_DATA_VALUES:
    case TR_DATA_REPEAT:
        tr_append(to, "%s", data->kind == TR_DATA_REPEAT ? ":fill=" : ":");
        print_values(to, dtype, data->value, data->count);
        break;
    case TR_DATA_FILE:
        print_path(to, data);
        break;
    }
}

static void print_tensor(tr_buffer *to, const tr_tensor_spec *tensor)
{
    tr_append(to, "%s", tr_dtype_name(tensor->dtype));
    if (tensor->rank == 0 && tensor->data.kind == TR_DATA_VALUES) {
        tr_append(to, ":");
        tr_print_number(to, tensor->dtype, tensor->data.value[0]);
    } else if (tensor->rank != TR_UNKNOWN_RANK) {
        tr_print_integers(to, tensor->shape, tensor->rank);
        print_data(to, tensor->dtype, &tensor->data);
    }
    if (tensor->has_strides) {
        tr_append(to, ":strides=");
        tr_print_integers(to, tensor->stride, tensor->rank);
    }
    if (tensor->offset)
        tr_append(to, ":offset=%" PRId64, tensor->offset);
    if (tensor->storage)
        tr_append(to, ":storage=[%" PRId64 "]", tensor->storage);
    if (tensor->shares)
        tr_append(to, ":shares=%s", tensor->shares);
}

static void print_list(tr_buffer *to, const tr_spec *spec)
{
    tr_append(to, "(");
    for (int i = 0; i < spec->tensors; i++) {
        tr_append(to, "%s", i ? "," : "");
        print_tensor(to, &spec->tensor[i]);
    }
    tr_append(to, ")");
}

static void print_array(tr_buffer *to, const tr_param *param, const tr_spec *spec)
{
    tr_append(to, "[");
    for (int64_t i = 0; i < spec->ints.count + spec->floats.count; i++) {
        tr_append(to, "%s", i ? "," : "");
        if (param->kind == TR_PARAM_FLOATS)
            tr_print_number(to, TR_F32, tr_real(spec->floats.value[i]));
        else
            tr_print_number(to, tr_integer_dtype(param), tr_integer(spec->ints.value[i]));
    }
    tr_append(to, "]");
}

static void print_value(tr_buffer *to, const tr_param *param, const tr_spec *spec)
{
    switch (param->kind) {
    case TR_PARAM_LIST:
    case TR_PARAM_OUT_LIST:
    case TR_PARAM_INOUT_LIST:
    case TR_PARAM_SCALARS:
        print_list(to, spec);
        break;
    case TR_PARAM_INTS:
    case TR_PARAM_BOOLS:
    case TR_PARAM_FLOATS:
        print_array(to, param, spec);
        break;
    case TR_PARAM_INT:
    case TR_PARAM_BOOL:
        tr_print_number(to, tr_integer_dtype(param), tr_integer(spec->integer));
        break;
    case TR_PARAM_REAL:
        tr_print_number(to, TR_F64, tr_real(spec->real));
        break;
    case TR_PARAM_DTYPE:
        tr_append(to, "%s", tr_dtype_name((tr_dtype)spec->integer));
        break;
    case TR_PARAM_STRING:
        tr_append(to, "'%s'", spec->string);
        break;
    default:
        print_tensor(to, spec->tensor);
    }
}

void tr_print_arguments(tr_buffer *to, const tr_case *c)
{
    const char *gap = "";
    tr_append(to, "%s", "");
    for (int i = 0; i < c->op->params; i++) {
        const tr_param *param = &c->op->param[i];
        const tr_spec *spec = &c->spec[i];
        bool is_null = spec->state == TR_GIVEN_NULL;
        if (spec->state == TR_LEFT_OUT || (is_null && param->is_unsupported) ||
            (spec->tensors && spec->tensor->dtype == TR_NO_DTYPE))
            continue;
        tr_append(to, "%s%s=%s", gap, param->name, is_null ? "null" : "");
        if (!is_null)
            print_value(to, param, spec);
        gap = " ";
    }
}

static void print_stated(tr_buffer *to, tr_tensor_spec expected, const tr_tensor_spec *output)
{
    if (expected.dtype == TR_NO_DTYPE)
        expected.dtype = output->dtype;
    print_tensor(to, &expected);
    if (expected.rank == TR_UNKNOWN_RANK)
        print_data(to, expected.dtype, &expected.data);
}

void tr_print_expected(tr_buffer *to, const tr_case *c)
{
    const char *gap = "";
    tr_append(to, "%s", "");
    for (int i = 0; i < c->op->params; i++) {
        const tr_spec *spec = &c->spec[i];
        if (!spec->expected || spec->expected_tensors != spec->tensors)
            continue;
        bool is_list = tr_is_list(c->op->param[i].kind);
        tr_append(to, "%s%s=%s", gap, c->op->param[i].name, is_list ? "(" : "");
        for (int member = 0; member < spec->tensors; member++) {
            tr_append(to, "%s", member ? "," : "");
            print_stated(to, spec->expected[member], &spec->tensor[member]);
        }
        tr_append(to, "%s", is_list ? ")" : "");
        gap = " ";
    }
}
