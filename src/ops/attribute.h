// Attributes: the arguments other than tensors of an operator that is called by name.
#pragma once

#include "ops/schema.h"
#include "toprope/types.h"

enum { TR_MAX_ATTRS = 256 };

// What a tr_value points to. An array's items lie in `default_items` or in the call's arena.
typedef struct {
    union {
        aclScalar scalar;
        aclScalarList scalars;
        aclIntArray ints;
        aclBoolArray bools;
        aclFloatArray floats;
        aclTensorList list;
    };
    union {
        int64_t ints[TR_MAX_RANK];
        float floats[TR_MAX_RANK];
    } default_items;
} tr_holder;

// Gives a parameter its value from an attribute, or from its default if `given` is NULL.
tr_status tr_bind_attribute(const tr_op *op, const tr_param *param, const toprope_attr *given,
                            tr_holder *room, tr_arena *arena, tr_value *value);

// Refuses an array of attributes that cannot be read.
tr_status tr_check_attrs(const toprope_attr *attr, int attrs, const char *who);
// Copies an attribute, with all that it points to in tr_attr_bytes of aligned `memory`.
toprope_attr tr_copy_attr(const toprope_attr *attr, void *memory);
size_t tr_attr_bytes(const toprope_attr *attr);
