#include "core/dtype.h"

#include <stdio.h>

#define DTYPES(X)                      \
    X(TR_BOOL, "bool", ACL_BOOL)       \
    X(TR_U8, "u8", ACL_UINT8)          \
    X(TR_I8, "i8", ACL_INT8)           \
    X(TR_U16, "u16", ACL_UINT16)       \
    X(TR_I16, "i16", ACL_INT16)        \
    X(TR_U32, "u32", ACL_UINT32)       \
    X(TR_I32, "i32", ACL_INT32)        \
    X(TR_U64, "u64", ACL_UINT64)       \
    X(TR_I64, "i64", ACL_INT64)        \
    X(TR_F16, "f16", ACL_FLOAT16)      \
    X(TR_BF16, "bf16", ACL_BF16)       \
    X(TR_F32, "f32", ACL_FLOAT)        \
    X(TR_F64, "f64", ACL_DOUBLE)       \
    X(TR_C64, "c64", ACL_COMPLEX64)    \
    X(TR_C128, "c128", ACL_COMPLEX128) \
    X(TR_I4, "i4", ACL_INT4)           \
    X(TR_NO_DTYPE, "undefined", ACL_DT_UNDEFINED)

#define ROW(dtype, name, acl) [dtype] = {name, acl},
static const struct {
    const char *name;
    aclDataType acl;
} dtypes[] = {DTYPES(ROW)};

const char *tr_dtype_name(tr_dtype dtype)
{
    return dtypes[dtype].name;
}

aclDataType tr_dtype_to_acl(tr_dtype dtype)
{
    return dtypes[dtype].acl;
}

tr_dtype tr_dtype_from_acl(aclDataType type)
{
#define CASE(dtype, name, acl) \
    case acl:                  \
        return dtype;
    switch (type) {
        DTYPES(CASE) // NOLINT(bugprone-branch-clone): the last case is the default's
    default:
        return TR_NO_DTYPE;
    }
}

tr_text tr_dtype_set_text(tr_dtype_set set)
{
    tr_text list = {""};
    int length = 0;
    for (int dtype = 0; dtype < TR_DTYPE_COUNT; dtype++)
        if (tr_dtype_in((tr_dtype)dtype, set))
            length += snprintf(list.text + length, sizeof list.text - (size_t)length, "%s%s",
                               length ? ", " : "", dtypes[dtype].name);
    return list;
}

int tr_dtype_class(tr_dtype dtype)
{
    if (tr_dtype_in(dtype, TR_INEXACT))
        return tr_dtype_in(dtype, TR_COMPLEX) ? 3 : 2;
    return dtype != TR_BOOL;
}

tr_dtype tr_promote(tr_dtype a, tr_dtype b)
{
    // The enum is ordered by class and then width, with each unsigned type before its signed twin.
    tr_dtype low = a < b ? a : b;
    tr_dtype high = a < b ? b : a;
    if (low == TR_F16 && high == TR_BF16)
        return TR_F32;
    if (low == TR_F64 && high == TR_C64)
        return TR_C128;
    if (tr_dtype_in(low, TR_SIGNED) && tr_dtype_in(high, TR_UNSIGNED))
        return (tr_dtype)tr_min64(high + 3, TR_I64);
    if (tr_dtype_in(low, TR_UNSIGNED) && high == low + 1)
        return (tr_dtype)tr_min64(high + 2, TR_I64);
    return high;
}
