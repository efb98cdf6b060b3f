// Element types, sets of them, and PyTorch's promotion rules.
#pragma once

#include "acl/acl_types.h"
#include "core/base.h"

typedef enum {
    TR_BOOL,
    TR_U8,
    TR_I8,
    TR_U16,
    TR_I16,
    TR_U32,
    TR_I32,
    TR_U64,
    TR_I64,
    TR_F16,
    TR_BF16,
    TR_F32,
    TR_F64,
    TR_C64,
    TR_C128,
    TR_I4, // weights only: two to a byte, the even one low; strides and offsets count nibbles
    TR_NO_DTYPE,
} tr_dtype;
enum { TR_DTYPE_COUNT = TR_NO_DTYPE, TR_MAX_ELEMENT_SIZE = 16 };

typedef uint32_t tr_dtype_set;
#define TR_SET(dtype) (1U << (dtype))
enum {
    TR_UNSIGNED = TR_SET(TR_U8) | TR_SET(TR_U16) | TR_SET(TR_U32) | TR_SET(TR_U64),
    TR_SIGNED = TR_SET(TR_I8) | TR_SET(TR_I16) | TR_SET(TR_I32) | TR_SET(TR_I64),
    TR_INTEGERS = TR_UNSIGNED | TR_SIGNED,
    TR_HALVES = TR_SET(TR_F16) | TR_SET(TR_BF16),
    TR_FLOATS = TR_HALVES | TR_SET(TR_F32) | TR_SET(TR_F64),
    TR_COMPLEX = TR_SET(TR_C64) | TR_SET(TR_C128),
    TR_INEXACT = TR_FLOATS | TR_COMPLEX,
};

TR_INLINE bool tr_dtype_in(tr_dtype dtype, tr_dtype_set set)
{
    return (set >> dtype) & 1;
}

// Bytes of one element; 1 for TR_I4, whose users halve their offsets.
TR_INLINE int64_t tr_dtype_size(tr_dtype dtype)
{
    const uint64_t log2_by_nibble = 0x0433211332211000;
    return (int64_t)1 << ((log2_by_nibble >> (4 * (dtype & 15))) & 15);
}

// The type in which values of `dtype` are computed: f32 for the 16-bit floats, else itself.
TR_INLINE tr_dtype tr_compute_dtype(tr_dtype dtype)
{
    return tr_dtype_in(dtype, TR_HALVES) ? TR_F32 : dtype;
}

const char *tr_dtype_name(tr_dtype dtype); // "f32"
aclDataType tr_dtype_to_acl(tr_dtype dtype);
tr_dtype tr_dtype_from_acl(aclDataType type); // TR_NO_DTYPE for a type that we lack

// Text returned by value, so that it can stand in a printf argument list.
typedef struct {
    char text[192];
} tr_text;
tr_text tr_dtype_set_text(tr_dtype_set set); // "f16, bf16, f32"

// 0 for bool, 1 for integers, 2 for floats and 3 for complex. PyTorch lets a result be stored in
// an output of the same or a higher class.
int tr_dtype_class(tr_dtype dtype);

// The smallest type that holds both, as torch.promote_types. The wide unsigned types, which
// PyTorch does not mix, go to the next signed type; u64 with a signed type goes to i64.
tr_dtype tr_promote(tr_dtype a, tr_dtype b);
