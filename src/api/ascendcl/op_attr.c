// The attributes of single operators.
#include "api/ascendcl/calls.h"

#include "graph/single.h"

#include <stdlib.h>
#include <string.h>

aclopAttr *aclopCreateAttr(void)
{
    aclopAttr *attr = tr_new_handle(TR_HANDLE_OP_ATTR, sizeof *attr, __func__);
    if (attr)
        attr->count = 0;
    return attr;
}

void aclopDestroyAttr(const aclopAttr *attr)
{
    if (!attr || tr_check_handle(TR_HANDLE_OP_ATTR, attr, __func__, "attr") != TR_OK)
        return;
    for (int i = 0; i < attr->count; i++)
        free(attr->memory[i]);
    tr_free_handle(TR_HANDLE_OP_ATTR, attr);
}

static tr_status set(aclopAttr *attr, toprope_attr value, const char *who)
{
    TR_TRY(tr_check_handle(TR_HANDLE_OP_ATTR, attr, who, "attr"));
    TR_TRY(tr_check_attrs(&value, 1, who));
    int place = 0;
    while (place < attr->count && strcmp(attr->attr[place].name, value.name) != 0)
        place++;
    if (place == TR_MAX_PARAMS)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "attr is full; the limit is %d attributes",
                       TR_MAX_PARAMS);
    void *memory = malloc(tr_attr_bytes(&value));
    if (!memory)
        return tr_fail(ACL_ERROR_BAD_ALLOC, who, "no memory for attribute %.128s", value.name);
    attr->attr[place] = tr_copy_attr(&value, memory);
    if (place == attr->count)
        attr->count++;
    else
        free(attr->memory[place]);
    attr->memory[place] = memory;
    return ACL_SUCCESS;
}

aclError aclopSetAttrBool(aclopAttr *attr, const char *attrName, uint8_t attrValue)
{
    return set(attr, (toprope_attr){attrName, TOPROPE_ATTR_INT, .integer = attrValue != 0},
               __func__);
}

aclError aclopSetAttrInt(aclopAttr *attr, const char *attrName, int64_t attrValue)
{
    return set(attr, (toprope_attr){attrName, TOPROPE_ATTR_INT, .integer = attrValue}, __func__);
}

aclError aclopSetAttrFloat(aclopAttr *attr, const char *attrName, float attrValue)
{
    return set(attr, (toprope_attr){attrName, TOPROPE_ATTR_REAL, .real = attrValue}, __func__);
}

aclError aclopSetAttrDataType(aclopAttr *attr, const char *attrName, aclDataType attrValue)
{
    return set(attr, (toprope_attr){attrName, TOPROPE_ATTR_INT, .integer = attrValue}, __func__);
}

aclError aclopSetAttrString(aclopAttr *attr, const char *attrName, const char *attrValue)
{
    return set(attr, (toprope_attr){attrName, TOPROPE_ATTR_STRING, .string = attrValue}, __func__);
}

aclError aclopSetAttrListInt(aclopAttr *attr, const char *attrName, int numValues,
                             const int64_t *values)
{
    NEED_RANGE(numValues, 0, INT32_MAX);
    toprope_attr list = {attrName, TOPROPE_ATTR_INTS, .ints = values, .count = (size_t)numValues};
    return set(attr, list, __func__);
}

// No operator takes these lists, so only the name is kept: for the refusal, or as a hint.
static tr_status set_other(aclopAttr *attr, const char *name, int count, const void *values,
                           const char *who)
{
    TR_TRY(check_range(count, 0, INT32_MAX, "the number of values", who));
    if (count && !values)
        return tr_fail(ACL_ERROR_INVALID_PARAM, who, "values is null");
    return set(attr, (toprope_attr){.name = name, .kind = TOPROPE_ATTR_OTHER}, who);
}

aclError aclopSetAttrListBool(aclopAttr *attr, const char *attrName, int numValues,
                              const uint8_t *values)
{
    NEED_RANGE(numValues, 0, INT32_MAX);
    toprope_attr list = {attrName, TOPROPE_ATTR_BOOLS, .bools = values, .count = (size_t)numValues};
    return set(attr, list, __func__);
}

aclError aclopSetAttrListFloat(aclopAttr *attr, const char *attrName, int numValues,
                               const float *values)
{
    NEED_RANGE(numValues, 0, INT32_MAX);
    toprope_attr list = {attrName, TOPROPE_ATTR_FLOATS, .floats = values,
                         .count = (size_t)numValues};
    return set(attr, list, __func__);
}

aclError aclopSetAttrListDataType(aclopAttr *attr, const char *attrName, int numValues,
                                  const aclDataType *values)
{
    return set_other(attr, attrName, numValues, values, __func__);
}

aclError aclopSetAttrListString(aclopAttr *attr, const char *attrName, int numValues,
                                const char **values)
{
    return set_other(attr, attrName, numValues, values, __func__);
}

aclError aclopSetAttrListListInt(aclopAttr *attr, const char *attrName, int numLists,
                                 const int *numValues, const int64_t *const values[])
{
    if (numLists)
        NEED(numValues);
    return set_other(attr, attrName, numLists, values, __func__);
}
