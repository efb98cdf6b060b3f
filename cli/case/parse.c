// Arguments as text: name=value, where the parameter's kind says what the value may be.
#include "case/scan.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// Gives `list` the tensors alone.
static tr_status scan_list(tr_scanner *s, int index, bool is_expected, tr_spec *list)
{
    tr_param param = s->c->op->param[index];
    param.kind = tr_member_kind(param.kind);
    if (!tr_accept(s, '('))
        return tr_expected(s, param.kind == TR_PARAM_SCALAR ? "a list such as (1,f32:0.5)"
                                                            : "a list such as (f32[2],f32[3])");
    tr_buffer members = {0};
    tr_status status = TR_OK;
    int count = 0;
    for (bool more = *s->at != ')'; more && status == TR_OK; more = tr_accept(s, ',')) {
        tr_tensor_spec member = {0};
        status = count++ == TR_MAX_LIST ? tr_expected(s, "at most 1024 members")
                                        : tr_scan_tensor(s, &param, is_expected, &member);
        tr_append_bytes(&members, &member, sizeof member);
    }
    list->tensors = count;
    list->tensor = (void *)tr_take_text(&s->c->arena, count ? members.text : "", members.length);
    tr_buffer_release(&members);
    TR_TRY(status);
    tr_skip_spaces(s);
    if (*s->at != ')')
        return tr_expected(s, "',' or ')'");
    s->at++;
    return TR_OK;
}

static tr_status scan_bools(tr_scanner *s, tr_ints *bools)
{
    tr_scanner start = *s;
    TR_TRY(tr_scan_integers(s, bools));
    for (int64_t i = 0; i < bools->count; i++)
        if ((uint64_t)bools->value[i] > 1)
            return tr_expected(&start, "bools such as [true,false]");
    return TR_OK;
}

static tr_status scan_floats(tr_scanner *s, tr_floats *floats)
{
    tr_scanner start = *s;
    tr_literal literal;
    TR_TRY(tr_scan_literal(s, &literal));
    if (literal.rank > 1 || literal.dtype == TR_C128)
        return tr_expected(&start, "real numbers such as [0.5,2]");
    float *value = tr_take_zeroed(&s->c->arena, (size_t)literal.count, sizeof *value);
    for (int64_t i = 0; i < literal.count; i++)
        value[i] = (float)literal.value[i].re;
    *floats = (tr_floats){value, literal.count};
    return TR_OK;
}

static tr_status scan_unsigned(tr_scanner *s, int64_t *bits)
{
    tr_scanner start = *s;
    tr_literal literal;
    if (tr_scan_literal(s, &literal) == TR_OK && literal.rank == 0 && literal.dtype == TR_U64) {
        *bits = literal.value->bits;
        return TR_OK;
    }
    *s = start;
    TR_TRY(tr_scan_integer(s, bits));
    return *bits < 0 ? tr_expected(&start, "a whole number of 0 or more") : TR_OK;
}

// A value that the C prototype would truncate cannot be passed at all.
static tr_status scan_int(tr_scanner *s, const tr_param *param, int64_t *value)
{
    if (tr_integer_dtype(param) == TR_U64)
        return scan_unsigned(s, value);
    TR_TRY(tr_scan_integer(s, value));
    if ((param->kind == TR_PARAM_BOOL && *value != (*value != 0)) ||
        (strcmp(param->c_type, "int32_t") == 0 && *value != (int32_t)*value) ||
        (strcmp(param->c_type, "int8_t") == 0 && *value != (int8_t)*value))
        return tr_fail(TR_INVALID, s->who, "%" PRId64 " does not fit %s", *value, param->c_type);
    return TR_OK;
}

static tr_status scan_value(tr_scanner *s, int index)
{
    const tr_param *param = &s->c->op->param[index];
    tr_spec *spec = &s->c->spec[index];
    if (spec->state != TR_LEFT_OUT)
        return tr_fail(TR_INVALID, s->who, "it is given twice");
    bool is_pointer = strchr(param->c_type, '*');
    if (is_pointer && (tr_accept_word(s, "null") || tr_accept_word(s, "none"))) {
        spec->state = TR_GIVEN_NULL;
        return TR_OK;
    }
    spec->state = TR_GIVEN;
    switch (param->kind) {
    case TR_PARAM_LIST:
    case TR_PARAM_OUT_LIST:
    case TR_PARAM_INOUT_LIST:
    case TR_PARAM_SCALARS:
        return scan_list(s, index, false, spec);
    case TR_PARAM_BOOLS:
        return scan_bools(s, &spec->ints);
    case TR_PARAM_FLOATS:
        return scan_floats(s, &spec->floats);
    case TR_PARAM_INTS:
        return tr_scan_integers(s, &spec->ints);
    case TR_PARAM_INT:
    case TR_PARAM_BOOL:
        return scan_int(s, param, &spec->integer);
    case TR_PARAM_REAL:
        return tr_scan_real(s, &spec->real);
    case TR_PARAM_DTYPE: {
        tr_dtype dtype;
        if (!tr_scan_dtype(s, &dtype))
            return tr_expected(s, "a dtype such as f32");
        spec->integer = dtype;
        return TR_OK;
    }
    case TR_PARAM_STRING:
        spec->string = tr_scan_word(s);
        return spec->string ? TR_OK : tr_expected(s, "a word, or text in quotes");
    default:
        return tr_scan_tensor(s, param, false, tr_case_add_tensors(s->c, index, 1));
    }
}

static bool is_open(const tr_case *c, int index, bool is_expected)
{
    if (is_expected)
        return tr_is_output(c->op->param[index].kind) && !c->spec[index].expected;
    return c->spec[index].state == TR_LEFT_OUT;
}

// Reads "name=" if it is there, and finds the parameter that the next value is for.
static tr_status scan_name(tr_scanner *s, bool is_expected, int *index)
{
    const tr_op *op = s->c->op;
    tr_scanner ahead = *s;
    const char *name = tr_scan_word(&ahead);
    s->who = op->name;
    if (name && tr_accept(&ahead, '=')) {
        s->at = ahead.at;
        *index = tr_param_index(op, name);
        if (*index < 0)
            return tr_fail(TR_INVALID, op->name, "it has no argument '%s'; see toprope ops %s",
                           name, op->name);
    } else {
        for (*index = 0; *index < op->params && !is_open(s->c, *index, is_expected);)
            ++*index;
        if (*index == op->params)
            return tr_expected(s, "no more arguments");
    }
    s->who = op->param[*index].name;
    return TR_OK;
}

static tr_status scan_expected(tr_scanner *s, int index)
{
    if (!is_open(s->c, index, true))
        return tr_fail(TR_INVALID, s->who, "only outputs have expected values, once each");
    const tr_param *param = &s->c->op->param[index];
    tr_spec stated = {.tensor = tr_take_zeroed(&s->c->arena, 1, sizeof(tr_tensor_spec)),
                      .tensors = 1};
    TR_TRY(tr_is_list(param->kind) ? scan_list(s, index, true, &stated)
                                   : tr_scan_tensor(s, param, true, stated.tensor));
    s->c->spec[index].expected = stated.tensor;
    s->c->spec[index].expected_tensors = stated.tensors;
    return TR_OK;
}

static tr_status scan_all(tr_case *c, const char *text, bool is_expected)
{
    tr_scanner s = {.at = text, .c = c};
    for (tr_skip_spaces(&s); *s.at; tr_skip_spaces(&s)) {
        int index = 0;
        TR_TRY(scan_name(&s, is_expected, &index));
        TR_TRY(is_expected ? scan_expected(&s, index) : scan_value(&s, index));
        if (*s.at && !isspace((unsigned char)*s.at))
            return tr_expected(&s, "a space before the next argument");
    }
    return TR_OK;
}

tr_status tr_parse_arguments(tr_case *c, const char *text)
{
    return scan_all(c, text, false);
}

tr_status tr_parse_expected(tr_case *c, const char *text)
{
    return scan_all(c, text, true);
}

tr_status tr_parse_value(tr_case *c, int param, const char *text)
{
    tr_scanner s = {.at = text, .c = c, .who = c->op->param[param].name};
    // A value on its own may be a path with spaces.
    size_t length = strlen(text);
    if (length > 4 && strcasecmp(text + length - 4, ".npy") == 0 && !strchr(text, ':')) {
        char *quoted = tr_format("\"%s\"", text);
        s.at = tr_take_text(&c->arena, quoted, length + 2);
        free(quoted);
    }
    tr_skip_spaces(&s);
    TR_TRY(scan_value(&s, param));
    tr_skip_spaces(&s);
    return *s.at ? tr_expected(&s, "nothing more") : TR_OK;
}

tr_status tr_parse_argument(tr_case *c, const char *text)
{
    tr_scanner s = {.at = text, .c = c};
    int index = 0;
    TR_TRY(scan_name(&s, false, &index));
    return tr_parse_value(c, index, s.at);
}

tr_status tr_parse_call(tr_case *c, int argc, char **argv)
{
    const tr_op *op;
    TR_TRY(tr_lookup_op(argv[0], &op));
    tr_case_init(c, op);
    tr_status status = TR_OK;
    for (int i = 1; i < argc && status == TR_OK; i++)
        status = tr_parse_argument(c, argv[i]);
    if (status == TR_OK)
        status = tr_case_complete(c);
    if (status != TR_OK)
        tr_case_release(c);
    return status;
}
