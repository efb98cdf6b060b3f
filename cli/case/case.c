#include "case/case.h"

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
