#include "ops/attribute.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ATTR_ITEMS = 1 << 20 };

// Of one item of a list, and 0 for the other kinds.
static size_t item_bytes(toprope_attr_kind kind)
{
    return kind == TOPROPE_ATTR_INTS     ? sizeof(int64_t)
           : kind == TOPROPE_ATTR_FLOATS ? sizeof(float)
                                         : kind == TOPROPE_ATTR_BOOLS;
}

// true, false or a number. The host program's locale may have a decimal comma; asking for "C"
// allocates nothing.
static tr_number parse_number(const char *text)
{
    if (*text == 't' || *text == 'f')
        return tr_integer(*text == 't');
    char *end;
    int64_t integer = strtoll(text, &end, 10);
    if (!*end || *end == ',' || *end == ']')
        return tr_integer(integer);
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    double real = strtod_l(text, NULL, plain);
    freelocale(plain);
    return tr_real(real);
}

static void parse_items(const char *text, tr_holder *room, toprope_attr *attr)
{
    attr->ints = room->default_items.ints;
    for (text += *text == '['; *text && *text != ']' && attr->count < TR_MAX_RANK; attr->count++) {
        tr_number item = parse_number(text);
        if (attr->kind == TOPROPE_ATTR_FLOATS)
            room->default_items.floats[attr->count] = (float)item.re;
        else
            room->default_items.ints[attr->count] = item.bits;
        text += strcspn(text, ",]");
        text += *text == ',';
    }
}

// The table's defaults are true, false, numbers, lists of those such as [1,1], and words.
static toprope_attr parse_default(const tr_param *param, tr_holder *room)
{
    const char *text = param->fallback;
    toprope_attr attr = {.name = param->name, .kind = TOPROPE_ATTR_INT};
    if (param->kind == TR_PARAM_STRING) {
        attr.kind = TOPROPE_ATTR_STRING;
        attr.string = text;
    } else if (tr_is_array(param->kind)) {
        attr.kind = param->kind == TR_PARAM_FLOATS ? TOPROPE_ATTR_FLOATS : TOPROPE_ATTR_INTS;
        parse_items(text, room, &attr);
    } else if (param->kind == TR_PARAM_DTYPE) {
        tr_dtype dtype = 0;
        while (dtype < TR_NO_DTYPE && strcmp(tr_dtype_name(dtype), text) != 0)
            dtype++;
        attr.integer = tr_dtype_to_acl(dtype);
    } else {
        tr_number number = parse_number(text);
        attr.kind = number.kind == TR_NUMBER_INEXACT ? TOPROPE_ATTR_REAL : TOPROPE_ATTR_INT;
        attr.integer = number.bits;
        attr.real = number.re;
    }
    return attr;
}

static toprope_attr_kind attr_kind_for(tr_param_kind kind)
{
    switch (kind) {
    case TR_PARAM_REAL:
    case TR_PARAM_SCALAR:
        return TOPROPE_ATTR_REAL;
    case TR_PARAM_STRING:
        return TOPROPE_ATTR_STRING;
    case TR_PARAM_INTS:
        return TOPROPE_ATTR_INTS;
    case TR_PARAM_BOOLS:
        return TOPROPE_ATTR_BOOLS;
    case TR_PARAM_FLOATS:
    case TR_PARAM_SCALARS:
        return TOPROPE_ATTR_FLOATS;
    default:
        return TOPROPE_ATTR_INT;
    }
}

static tr_status check_kind(const tr_op *op, const tr_param *param, toprope_attr_kind given)
{
    static const char *const names[] = {
        "an integer",         "a real number",          "a string",
        "a list of integers", "a list of another type", "a list of floats",
        "a list of bools"};
    toprope_attr_kind wanted = attr_kind_for(param->kind);
    if (given == wanted || (wanted == TOPROPE_ATTR_REAL && given == TOPROPE_ATTR_INT) ||
        (item_bytes(wanted) && given == TOPROPE_ATTR_INTS))
        return TR_OK;
    return tr_fail(ACL_ERROR_OP_ATTR_NOT_MATCH, op->name, "attribute %s is %s; it must be %s",
                   param->name, names[given], names[wanted]);
}

static tr_number item_of(const toprope_attr *attr, size_t i)
{
    if (attr->kind == TOPROPE_ATTR_FLOATS)
        return tr_real(attr->floats[i]);
    return tr_integer(attr->kind == TOPROPE_ATTR_BOOLS ? attr->bools[i] : attr->ints[i]);
}

static void set_scalar(aclScalar *scalar, tr_number value)
{
    bool is_real = value.kind == TR_NUMBER_INEXACT;
    scalar->data_type = is_real ? ACL_DOUBLE : ACL_INT64;
    memcpy(scalar->value, is_real ? (const void *)&value.re : &value.bits, sizeof(int64_t));
}

// These return a null value if the arena has no memory.
static tr_value scalars_of(const toprope_attr *attr, tr_holder *room, tr_arena *arena)
{
    aclScalar *scalar = tr_arena_take(arena, attr->count * (sizeof *scalar + sizeof(void *)));
    if (!scalar)
        return (tr_value){.scalars = NULL};
    const aclScalar **member = (void *)(scalar + attr->count);
    for (size_t i = 0; i < attr->count; i++) {
        set_scalar(&scalar[i], item_of(attr, i));
        member[i] = &scalar[i];
    }
    room->scalars = (aclScalarList){member, attr->count};
    return (tr_value){.scalars = &room->scalars};
}

static tr_value array_of(tr_dtype dtype, const toprope_attr *attr, tr_holder *room, tr_arena *arena)
{
    size_t size = (size_t)tr_dtype_size(dtype);
    void *items = tr_arena_take(arena, attr->count * size);
    if (!items)
        return (tr_value){.bools = NULL};
    for (size_t i = 0; i < attr->count; i++)
        tr_write(dtype, (char *)items + i * size, item_of(attr, i));
    if (dtype == TR_BOOL) {
        room->bools = (aclBoolArray){items, attr->count};
        return (tr_value){.bools = &room->bools};
    }
    room->floats = (aclFloatArray){items, attr->count};
    return (tr_value){.floats = &room->floats};
}

static tr_value value_of(const tr_param *param, const toprope_attr *attr, tr_holder *room,
                         tr_arena *arena)
{
    bool is_integer = attr->kind == TOPROPE_ATTR_INT;
    switch (param->kind) {
    case TR_PARAM_SCALAR:
        set_scalar(&room->scalar, is_integer ? tr_integer(attr->integer) : tr_real(attr->real));
        return (tr_value){.scalar = &room->scalar};
    case TR_PARAM_SCALARS:
        return scalars_of(attr, room, arena);
    case TR_PARAM_INTS:
        room->ints =
            (aclIntArray){attr->count ? attr->ints : room->default_items.ints, attr->count};
        return (tr_value){.ints = &room->ints};
    case TR_PARAM_BOOLS:
    case TR_PARAM_FLOATS:
        return array_of(param->kind == TR_PARAM_BOOLS ? TR_BOOL : TR_F32, attr, room, arena);
    case TR_PARAM_REAL:
        return (tr_value){.real = is_integer ? (double)attr->integer : attr->real};
    case TR_PARAM_STRING:
        return (tr_value){.string = attr->string};
    default:
        return (tr_value){.integer = attr->integer};
    }
}

tr_status tr_bind_attribute(const tr_op *op, const tr_param *param, const toprope_attr *given,
                            tr_holder *room, tr_arena *arena, tr_value *value)
{
    *value = (tr_value){.tensor = NULL};
    if (!given && !param->fallback)
        return param->is_optional ? TR_OK
                                  : tr_fail(ACL_ERROR_OP_ATTR_NOT_MATCH, op->name,
                                            "attribute %s is missing", param->name);
    toprope_attr attr = given ? *given : parse_default(param, room);
    TR_TRY(check_kind(op, param, attr.kind));
    *value = value_of(param, &attr, room, arena);
    if (item_bytes(attr.kind) && !value->ints)
        return tr_fail(TR_NO_MEMORY, op->name, "no memory for attribute %s", param->name);
    return TR_OK;
}

static const char *flaw_of(const toprope_attr *attr)
{
    if (!attr->name)
        return "has no name";
    if ((unsigned)attr->kind > TOPROPE_ATTR_BOOLS)
        return "has an unknown kind";
    if (attr->kind == TOPROPE_ATTR_STRING && !attr->string)
        return "has a null string";
    if (item_bytes(attr->kind) && attr->count && !attr->ints)
        return "has a null list";
    if (item_bytes(attr->kind) && attr->count > MAX_ATTR_ITEMS)
        return "has a list of over 2^20 items";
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
    return attr->count * item_bytes(attr->kind);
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
