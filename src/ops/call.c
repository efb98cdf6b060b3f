#include "ops/call.h"

#include "ops/form.h"

#include <locale.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ATTR_INTS = 1 << 20, RECENT_NAMES = 64 };

// What a tr_value points to.
typedef struct {
    aclScalar scalar;
    aclIntArray ints;
    aclTensorList list;
    int64_t default_ints[TR_MAX_RANK];
} holder;

tr_status tr_require_op(const char *name, const char *who, const tr_op **op)
{
    // Searching the table costs a tenth of a small call, so the last match is tried first.
    static const tr_op *_Atomic recent[RECENT_NAMES];
    const tr_op *_Atomic *hint =
        &recent[name && *name ? (size_t)(name[0] + 7 * name[1] + strlen(name)) % RECENT_NAMES : 0];
    *op = atomic_load_explicit(hint, memory_order_relaxed);
    if (name && *op && strcmp(name, (*op)->name) == 0)
        return TR_OK;
    *op = name ? tr_find_op(name) : NULL;
    atomic_store_explicit(hint, *op, memory_order_relaxed);
    if (*op)
        return TR_OK;
    if (name)
        tr_fail(ACL_ERROR_OP_NOT_FOUND, who, "there is no operator \"%.128s\"; see `toprope ops`",
                name);
    else
        tr_fail(TR_NULL_ARGUMENT, who, "the operator's name is null");
    return name ? ACL_ERROR_OP_NOT_FOUND : TR_NULL_ARGUMENT;
}

int tr_output_count(const tr_op *op)
{
    int count = 0;
    for (int i = 0; i < op->params; i++)
        count += op->param[i].kind == TR_PARAM_OUT && !op->param[i].is_unsupported;
    return count;
}

// Lists share equally what the single tensors leave over. If optional ones are left off the end,
// each list has one tensor.
static int list_length(const tr_op *op, int inputs)
{
    int lists = 0;
    for (int i = 0; i < op->params; i++) {
        lists += op->param[i].kind == TR_PARAM_LIST;
        inputs -= tr_is_input(op->param[i].kind) && op->param[i].kind != TR_PARAM_LIST;
    }
    return lists && inputs > lists ? inputs / lists : 1;
}

TR_INLINE tr_status place_tensors(tr_call *call, bool are_outputs, int given)
{
    const tr_op *op = call->op;
    const char *noun = are_outputs ? "output" : "input";
    tr_status mismatch = are_outputs ? ACL_ERROR_OP_OUTPUT_NOT_MATCH : ACL_ERROR_OP_INPUT_NOT_MATCH;
    int most = are_outputs ? TR_MAX_CALL_OUTPUTS : TR_MAX_CALL_INPUTS;
    if (given < 0 || given > most)
        return tr_fail(mismatch, op->name, "it got %d %ss; allowed: 0 to %d", given, noun, most);
    int next = 0;
    for (int i = 0; i < op->params; i++) {
        const tr_param *param = &op->param[i];
        if (are_outputs ? param->kind != TR_PARAM_OUT : !tr_is_input(param->kind))
            continue;
        call->first[i] = next;
        if (param->kind == TR_PARAM_LIST)
            call->list_length = list_length(op, given);
        int end = next + (param->kind == TR_PARAM_LIST ? call->list_length : 1);
        if (end > given && !param->is_optional)
            return tr_fail(mismatch, op->name, "%s %s is missing", noun, param->name);
        for (; next < end; next++)
            if (next < given)
                (are_outputs ? call->output_param : call->input_param)[next] = param;
    }
    if (given > next)
        return tr_fail(mismatch, op->name, "it got %d %ss, but has only %d", given, noun, next);
    return TR_OK;
}

tr_status tr_begin_call(tr_call *call, const tr_op *op, int inputs, int outputs)
{
    call->op = op;
    call->inputs = inputs;
    call->outputs = outputs;
    TR_TRY(place_tensors(call, false, inputs));
    return place_tensors(call, true, outputs);
}

// The host program's locale may have a decimal comma. Asking for "C" allocates nothing.
static double parse_real(const char *text)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    double value = strtod_l(text, NULL, plain);
    freelocale(plain);
    return value;
}

// The table's defaults are true, false, numbers, lists of integers such as [1,1], and words.
static toprope_attr parse_default(const tr_param *param, holder *room)
{
    const char *text = param->fallback;
    toprope_attr attr = {.name = param->name, .kind = TOPROPE_ATTR_INT, .integer = *text == 't'};
    char *end = (char *)text;
    if (param->kind == TR_PARAM_STRING) {
        attr.kind = TOPROPE_ATTR_STRING;
        attr.string = text;
    } else if (param->kind == TR_PARAM_INTS) {
        attr.kind = TOPROPE_ATTR_INTS;
        attr.ints = room->default_ints;
        while (*end != ']' && *end && end[1] != ']' && attr.count < TR_MAX_RANK)
            room->default_ints[attr.count++] =
                strtoll(end + (*end == '[' || *end == ','), &end, 10);
    } else if (param->kind == TR_PARAM_DTYPE) {
        tr_dtype dtype = 0;
        while (dtype < TR_NO_DTYPE && strcmp(tr_dtype_name(dtype), text) != 0)
            dtype++;
        attr.integer = tr_dtype_to_acl(dtype);
    } else if (*text != 't' && *text != 'f') {
        attr.integer = strtoll(text, &end, 10);
        if (*end) {
            attr.kind = TOPROPE_ATTR_REAL;
            attr.real = parse_real(text);
        }
    }
    return attr;
}

static tr_status check_kind(const tr_op *op, const tr_param *param, toprope_attr_kind given)
{
    static const char *const names[] = {"an integer", "a real number", "a string",
                                        "a list of integers", "a list of another type"};
    bool is_real = param->kind == TR_PARAM_REAL || param->kind == TR_PARAM_SCALAR;
    toprope_attr_kind wanted = is_real                          ? TOPROPE_ATTR_REAL
                               : param->kind == TR_PARAM_STRING ? TOPROPE_ATTR_STRING
                               : param->kind == TR_PARAM_INTS   ? TOPROPE_ATTR_INTS
                                                                : TOPROPE_ATTR_INT;
    if (given == wanted || (is_real && given == TOPROPE_ATTR_INT))
        return TR_OK;
    return tr_fail(ACL_ERROR_OP_ATTR_NOT_MATCH, op->name, "attribute %s is %s; it must be %s",
                   param->name, names[given], names[wanted]);
}

static tr_value value_of(const tr_param *param, const toprope_attr *attr, holder *room)
{
    bool is_integer = attr->kind == TOPROPE_ATTR_INT;
    switch (param->kind) {
    case TR_PARAM_SCALAR:
        room->scalar.data_type = is_integer ? ACL_INT64 : ACL_DOUBLE;
        memcpy(room->scalar.value, is_integer ? (const void *)&attr->integer : &attr->real,
               sizeof(int64_t));
        return (tr_value){.scalar = &room->scalar};
    case TR_PARAM_INTS:
        room->ints = (aclIntArray){attr->count ? attr->ints : room->default_ints, attr->count};
        return (tr_value){.ints = &room->ints};
    case TR_PARAM_REAL:
        return (tr_value){.real = is_integer ? (double)attr->integer : attr->real};
    case TR_PARAM_STRING:
        return (tr_value){.string = attr->string};
    default:
        return (tr_value){.integer = attr->integer};
    }
}

static tr_status bind_attribute(const tr_op *op, const tr_param *param, const toprope_attr *given,
                                holder *room, tr_value *value)
{
    *value = (tr_value){.tensor = NULL};
    if (!given && !param->fallback)
        return param->is_optional ? TR_OK
                                  : tr_fail(ACL_ERROR_OP_ATTR_NOT_MATCH, op->name,
                                            "attribute %s is missing", param->name);
    toprope_attr attr = given ? *given : parse_default(param, room);
    TR_TRY(check_kind(op, param, attr.kind));
    *value = value_of(param, &attr, room);
    return TR_OK;
}

static tr_status match_attribute(const tr_op *op, const toprope_attr *attr,
                                 const toprope_attr *given[])
{
    for (int i = 0; i < op->params; i++) {
        if (op->param[i].kind > TR_PARAM_LIST && strcmp(op->param[i].name, attr->name) == 0) {
            given[i] = attr;
            return TR_OK;
        }
    }
    if (attr->name[0] == '_')
        return TR_OK;
    return tr_fail(ACL_ERROR_OP_ATTR_NOT_MATCH, op->name, "it has no attribute \"%.128s\"",
                   attr->name);
}

static const aclTensor *tensor_at(const aclTensor *tensor, int count, int place)
{
    return place < count && !tr_is_absent(&tensor[place]) ? &tensor[place] : NULL;
}

static tr_value bind_tensors(const tr_call *call, int param, const aclTensor *member[],
                             holder *room)
{
    tr_param_kind kind = call->op->param[param].kind;
    int first = call->first[param];
    if (kind == TR_PARAM_OUT)
        return (tr_value){.tensor = tensor_at(call->output, call->outputs, first)};
    if (kind != TR_PARAM_LIST)
        return (tr_value){.tensor = tensor_at(call->input, call->inputs, first)};
    for (int i = first; i < first + call->list_length; i++)
        member[i] = tensor_at(call->input, call->inputs, i);
    room->list = (aclTensorList){member + first, (uint64_t)call->list_length};
    return (tr_value){.list = &room->list};
}

tr_status tr_plan_call(tr_plan *p, const tr_call *call, const toprope_attr *attr, int attrs)
{
    const tr_op *op = call->op;
    const toprope_attr *given[TR_MAX_PARAMS];
    memset(given, 0, (size_t)op->params * sizeof(void *));
    for (int i = 0; i < attrs; i++)
        TR_TRY(match_attribute(op, &attr[i], given));

    tr_value value[TR_MAX_PARAMS];
    holder room[TR_MAX_PARAMS];
    const aclTensor *member[TR_MAX_CALL_INPUTS];
    for (int i = 0; i < op->params; i++) {
        if (op->param[i].kind <= TR_PARAM_LIST)
            value[i] = bind_tensors(call, i, member, &room[i]);
        else
            TR_TRY(bind_attribute(op, &op->param[i], given[i], &room[i], &value[i]));
    }
    return tr_plan_op(p, op, value);
}

static const char *flaw_of(const toprope_attr *attr)
{
    if (!attr->name)
        return "has no name";
    if ((unsigned)attr->kind > TOPROPE_ATTR_OTHER)
        return "has an unknown kind";
    if (attr->kind == TOPROPE_ATTR_STRING && !attr->string)
        return "has a null string";
    if (attr->kind == TOPROPE_ATTR_INTS && attr->count && !attr->ints)
        return "has a null list";
    if (attr->kind == TOPROPE_ATTR_INTS && attr->count > MAX_ATTR_INTS)
        return "has a list of over 2^20 integers";
    return NULL;
}

tr_status tr_check_attrs(const toprope_attr *attr, int attrs, const char *who)
{
    if (attrs < 0 || attrs > TR_MAX_ATTRS)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "it got %d attributes; allowed: 0 to %d",
                       attrs, TR_MAX_ATTRS);
    if (attrs && !attr)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "attrs is null");
    for (int i = 0; i < attrs; i++)
        if (flaw_of(&attr[i]))
            return tr_fail(ACL_ERROR_INVALID_PARAM, who, "attribute %d (%.128s) %s", i,
                           attr[i].name ? attr[i].name : "", flaw_of(&attr[i]));
    return TR_OK;
}

static size_t content_bytes(const toprope_attr *attr)
{
    if (attr->kind == TOPROPE_ATTR_STRING)
        return strlen(attr->string) + 1;
    return attr->kind == TOPROPE_ATTR_INTS ? attr->count * sizeof *attr->ints : 0;
}

size_t tr_attr_bytes(const toprope_attr *attr)
{
    return content_bytes(attr) + strlen(attr->name) + 1;
}

toprope_attr tr_copy_attr(const toprope_attr *attr, void *memory)
{
    toprope_attr copy = *attr;
    size_t bytes = content_bytes(attr);
    if (bytes)
        memcpy(memory, attr->kind == TOPROPE_ATTR_STRING ? (const void *)attr->string : attr->ints,
               bytes);
    copy.string = memory;
    copy.ints = memory;
    copy.name = memcpy((char *)memory + bytes, attr->name, strlen(attr->name) + 1);
    return copy;
}
