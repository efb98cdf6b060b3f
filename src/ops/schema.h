// The operator table (ops/table/*.ini) as data, and the one way from arguments to a plan.
#pragma once

#include "core/descriptor.h"
#include "plan/plan.h"

enum { TR_MAX_PARAMS = 48 };

typedef enum {
    TR_PARAM_IN,
    TR_PARAM_OUT,
    TR_PARAM_INOUT,
    TR_PARAM_VALUE, // a tensor of one integer that planning reads: it must be on_host
    TR_PARAM_LIST,  // a list of input tensors
    TR_PARAM_OUT_LIST,
    TR_PARAM_INOUT_LIST,
    TR_PARAM_SCALAR,
    TR_PARAM_SCALARS,
    TR_PARAM_INTS,
    TR_PARAM_BOOLS,
    TR_PARAM_FLOATS,
    TR_PARAM_INT, // a uint64_t travels as its bits
    TR_PARAM_BOOL,
    TR_PARAM_REAL,
    TR_PARAM_DTYPE,
    TR_PARAM_STRING,
} tr_param_kind;

struct aclScalarList {
    const aclScalar *const *value;
    uint64_t size;
};

struct aclBoolArray {
    const bool *value;
    uint64_t size;
};

struct aclFloatArray {
    const float *value;
    uint64_t size;
};

// An argument as the caller gave it.
typedef union {
    const aclTensor *tensor; // in, out, inout, value
    const aclTensorList *list;
    const aclScalar *scalar;
    const aclScalarList *scalars;
    const aclIntArray *ints;
    const aclBoolArray *bools;
    const aclFloatArray *floats;
    int64_t integer; // int, bool, and dtype as an aclDataType
    double real;
    const char *string;
} tr_value;

typedef struct {
    const char *name;
    const char *c_type;
    tr_param_kind kind;
    tr_dtype_set dtypes;
    bool is_optional;     // may be null
    bool is_unsupported;  // must be null
    int64_t least, most;  // of an int, or of an array's length
    const char *fallback; // as text, for routes on which it can be left out; NULL if required
} tr_param;

// A checked argument, as planning functions take it.
typedef struct {
    const tr_view *view;
    int count;
} tr_views;
typedef struct {
    tr_view *const *view; // each is for tr_output, as a single output is
    int count;
} tr_outputs;
typedef struct {
    const int64_t *value; // NULL if the array was absent; valid during planning only
    int64_t count;
} tr_ints;
typedef struct {
    const bool *value; // likewise
    int64_t count;
} tr_bools;
typedef struct {
    const float *value; // likewise
    int64_t count;
} tr_floats;
typedef union {
    tr_view *view; // tensors and scalars; NULL if absent
    tr_views list; // of input tensors, or of scalars
    tr_outputs outputs;
    tr_ints ints;
    tr_bools bools;
    tr_floats floats;
    int64_t integer; // int, bool, value
    double real;
    tr_dtype dtype;
    const char *string;
} tr_arg;

typedef void tr_any_function(void);

typedef struct {
    const char *name; // "aclnnAdd", or a graph name such as "AddV2"
    const char *doc;
    const char *header; // "aclnnop/aclnn_add.h"; NULL for a graph operator
    const char *sample; // which sampler draws legal calls of it
    const tr_param *param;
    int params;
    bool is_channels_first; // it takes axis 1 for the channels, so a tag that says otherwise is
                            // refused
    bool is_foreach;        // `plan` is for one member of each list; see ops/each.h
    tr_status (*plan)(tr_plan *p, const tr_arg *arg);
    // Calls any library's <name>GetWorkspaceSize with these values. NULL for a graph operator.
    aclnnStatus (*call)(tr_any_function *first_phase, const tr_value *value, uint64_t *workspace,
                        aclOpExecutor **executor);
} tr_op;

// Sorted by name.
extern const tr_op tr_ops[];
extern const int tr_op_count;
const tr_op *tr_find_op(const char *name); // NULL if there is none

static inline bool tr_is_tensor(tr_param_kind kind)
{
    return kind <= TR_PARAM_VALUE;
}

static inline bool tr_is_list(tr_param_kind kind) // of tensors
{
    return kind >= TR_PARAM_LIST && kind <= TR_PARAM_INOUT_LIST;
}

static inline bool tr_is_array(tr_param_kind kind)
{
    return kind >= TR_PARAM_INTS && kind <= TR_PARAM_FLOATS;
}

// Neither a tensor nor a list of them.
static inline bool tr_is_attribute(tr_param_kind kind)
{
    return kind > TR_PARAM_INOUT_LIST;
}

// The kind of a list's members. Any other kind is its own.
static inline tr_param_kind tr_member_kind(tr_param_kind kind)
{
    return tr_is_list(kind)           ? (tr_param_kind)(kind - TR_PARAM_LIST + TR_PARAM_IN)
           : kind == TR_PARAM_SCALARS ? TR_PARAM_SCALAR
                                      : kind;
}

// Checks one value for each parameter and builds the plan. Outputs that are is_inferred get their
// dense view. On failure the cause is reported and there is no plan to release.
tr_status tr_plan_op(tr_plan *p, const tr_op *op, const tr_value *value);

// If it is set, tr_plan_op tells it of each call that it accepts.
extern void (*tr_on_planned)(const tr_op *op, const tr_value *value, tr_plan *p);
