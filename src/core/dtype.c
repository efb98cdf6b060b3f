#include "core/dtype.h"

#include <stdio.h>

static const struct {
    const char *name;
    aclDataType acl;
} dtypes[] = {
    [TR_BOOL] = {"bool", ACL_BOOL},
    [TR_U8] = {"u8", ACL_UINT8},
    [TR_I8] = {"i8", ACL_INT8},
    [TR_U16] = {"u16", ACL_UINT16},
    [TR_I16] = {"i16", ACL_INT16},
    [TR_U32] = {"u32", ACL_UINT32},
    [TR_I32] = {"i32", ACL_INT32},
    [TR_U64] = {"u64", ACL_UINT64},
    [TR_I64] = {"i64", ACL_INT64},
    [TR_F16] = {"f16", ACL_FLOAT16},
    [TR_BF16] = {"bf16", ACL_BF16},
    [TR_F32] = {"f32", ACL_FLOAT},
    [TR_F64] = {"f64", ACL_DOUBLE},
    [TR_C64] = {"c64", ACL_COMPLEX64},
    [TR_C128] = {"c128", ACL_COMPLEX128},
    [TR_I4] = {"i4", ACL_INT4},
    [TR_NO_DTYPE] = {"undefined", ACL_DT_UNDEFINED},
};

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
    // Unrolled, this compiles to a table lookup.
#pragma GCC unroll 16
    for (int dtype = 0; dtype < TR_DTYPE_COUNT; dtype++)
        if (dtypes[dtype].acl == type)
            return (tr_dtype)dtype;
    return TR_NO_DTYPE;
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
