// A case: an operator and one spec for each of its parameters. It describes data and holds none
// but literals. docs/case-format.md gives the text form.
//
//     tr_case c;
//     tr_case_init(&c, op);
//     tr_parse_argument(&c, "x=i32[105,2239]");  // and so on
//     tr_case_complete(&c);
//     tr_case_plan(&c, &plan);
//     tr_case_release(&c);
//
// Functions that return a status leave the cause in tr_last_cause().
#pragma once

#include "case/memory.h"
#include "ops/schema.h"

enum {
    TR_SPEC_RANK = 16, // above TR_MAX_RANK, so that a case can ask for too much
    TR_UNKNOWN_RANK = -1,
    TR_MAX_LIST = 1024,
};

typedef enum {
    TR_DATA_DEFAULT, // random in the dtype's default range, or nothing if the storage is shared
    TR_DATA_RANGE,   // the storage holds random values in [low, high]
    TR_DATA_IOTA,    // the storage holds 0, 1, 2, ...
    TR_DATA_VALUES,  // the view holds `value`, in row-major order
    TR_DATA_REPEAT,  // the same, over and over
    TR_DATA_FILE,    // the view holds the array in the .npy file at `path`
} tr_data_kind;

typedef struct {
    tr_data_kind kind;
    double low, high;
    bool is_distinct; // of a range: whole numbers, no two elements of the view alike
    bool has_special; // of a range: with NaN, infinities, zeros and integer extremes mixed in
    const tr_number *value;
    int64_t count;
    const char *path;
    bool is_portable; // the path is relative to the file that the case will be printed to
} tr_data;

// A tensor, or a scalar as a tensor of rank 0 with one value.
typedef struct {
    tr_dtype dtype; // TR_NO_DTYPE and
    int rank;       // TR_UNKNOWN_RANK until an output is inferred
    int64_t shape[TR_SPEC_RANK];
    int64_t stride[TR_SPEC_RANK]; // if has_strides; else row-major
    int64_t offset;
    bool has_strides;
    int64_t storage;    // its length in elements; 0 for just enough
    const char *shares; // the tensor whose storage it lies in, as "self" or "x[1]", or NULL
    tr_data data;
} tr_tensor_spec;

typedef struct {
    enum { TR_LEFT_OUT, TR_GIVEN_NULL, TR_GIVEN } state;
    tr_tensor_spec *tensor; // one for a tensor or scalar, any number for a list
    int tensors;
    tr_ints ints; // also of bools
    tr_floats floats;
    int64_t integer; // int, bool, and dtype as a tr_dtype
    double real;
    const char *string;
    tr_tensor_spec *expected; // of an output, if the case states its values
    int expected_tensors;
} tr_spec;

// What rounding errors are measured against, where terms may cancel.
typedef enum {
    TR_TERMS_RESULT,   // the expected value alone
    TR_TERMS_OPERANDS, // also the inputs at the same place, times the scalars, if there are several
    TR_TERMS_ABSOLUTE, // also the result for the inputs' absolute values: for sums of products
    TR_TERMS_LARGEST,  // also the largest finite value in any input or in that output
    TR_TERMS_PARAMETERS, // also the real attributes and the inputs at the same place: for draws
} tr_terms;

// An element may be off by `ulps` units in the last place of the compute type, at the size of its
// terms, and then by one rounding to a narrower output. 0 ulps asks for the same bits. Integers
// are always exact. rtol and atol, if either is set, replace all that.
typedef struct {
    double ulps;
    tr_terms terms;
    double rtol, atol;
} tr_tolerance;

enum { TR_ANY_REFUSAL = -1, TR_MAX_CALLERS = 64 };

typedef enum { TR_ROUTE_ACLNN, TR_ROUTE_DIRECT, TR_ROUTE_GRAPH } tr_case_route;

static inline tr_case_route tr_usual_route(const tr_op *op)
{
    return op->header ? TR_ROUTE_ACLNN : TR_ROUTE_DIRECT;
}

// Must not be moved between tr_case_init and tr_case_release.
typedef struct {
    const tr_op *op;
    tr_spec spec[TR_MAX_PARAMS];
    const char *name;
    const char *folder; // where relative .npy paths start; NULL for the working directory
    uint64_t seed;      // of random data
    tr_status status;   // expected: TR_OK, a code, or TR_ANY_REFUSAL
    tr_tolerance tolerance;
    tr_case_route route;
    int threads;        // how many threads make the call at once
    const char *defect; // why a drawn call is illegal, or NULL
    bool is_extension;  // another toolkit need not agree with toprope about this drawn call
    bool is_counted;    // tr_case_infer found that data decides the shape of an output
    tr_arena arena;
} tr_case;

// Finds an operator by its name in any letter case, with or without "aclnn". A graph name wins.
tr_status tr_lookup_op(const char *name, const tr_op **op);
int tr_param_index(const tr_op *op, const char *name); // in any letter case; -1 if there is none

static inline bool tr_is_output(tr_param_kind kind)
{
    return tr_member_kind(kind) == TR_PARAM_OUT || tr_member_kind(kind) == TR_PARAM_INOUT;
}

// Of a parameter that is an int or a bool, or an array of them.
tr_dtype tr_integer_dtype(const tr_param *param);

void tr_case_init(tr_case *c, const tr_op *op);
void tr_case_release(tr_case *c);
// Gives a parameter `count` tensors of unknown dtype and rank, and returns the first.
tr_tensor_spec *tr_case_add_tensors(tr_case *c, int param, int count);
// Gives an output its tensors to infer. A list gets as many as the first list or array has members.
void tr_case_add_outputs(tr_case *c, int param, tr_dtype dtype);
// "self", or "x[1]" for a member of a list, in the case's memory.
const char *tr_tensor_name(tr_case *c, int param, int member);
// The tensor that owns the storage in which `tensor` lies: itself, unless it shares one.
const tr_tensor_spec *tr_storage_owner(const tr_case *c, const tr_tensor_spec *tensor);

// Gives parameters that were left out their defaults, null if they are optional, or for outputs a
// tensor to infer. Fails if one is required, or if arguments do not fit together.
tr_status tr_case_complete(tr_case *c);
// layout.c

// The view of a tensor whose rank is known. Of one above TR_MAX_RANK, the last axes.
tr_view tr_spec_view(const tr_tensor_spec *tensor);
void tr_spec_strides(const tr_tensor_spec *tensor, int64_t stride[TR_SPEC_RANK]);
int64_t tr_spec_count(const tr_tensor_spec *tensor); // capped at INT64_MAX; 0 if an extent is < 0
// The bytes of its storage that a tensor uses. False if they overflow or lie before its start.
bool tr_spec_span(const tr_tensor_spec *tensor, tr_span *span);
// The size of an owner's storage: as stated, or else enough for every view in it. Capped at
// INT64_MAX.
int64_t tr_storage_bytes(const tr_case *c, const tr_tensor_spec *owner);
int64_t tr_storage_length(const tr_case *c, const tr_tensor_spec *tensor); // in its elements
// What a descriptor says of the storage: the tensor's own shape if it is plain, else one length.
// Returns the rank.
int tr_storage_shape(const tr_case *c, const tr_tensor_spec *tensor, int64_t shape[TR_SPEC_RANK]);

// plan.c

// Plans a complete case without its data, and gives inferred outputs their dtype and shape. The
// caller releases the plan, unless the call was refused.
tr_status tr_case_plan(tr_case *c, tr_plan *p);
// As tr_case_plan, for the outputs alone. If the call is refused, outputs that are still unknown
// take after the first tensor, so that the call can be made all the same.
tr_status tr_case_infer(tr_case *c);
// The arguments as planning takes them, in the case's memory. Only value tensors have data.
void tr_case_describe(tr_case *c, tr_value value[]);

// The descriptor in such values of a tensor, or of a member of a list.
static inline aclTensor *tr_descriptor_of(const tr_op *op, const tr_value *value, int param,
                                          int member)
{
    return (aclTensor *)(tr_is_list(op->param[param].kind) ? value[param].list->value[member]
                                                           : value[param].tensor);
}

// parse.c

// One "name=value", or a bare value for the first parameter that has none yet.
tr_status tr_parse_argument(tr_case *c, const char *text);
// Any number of those, with spaces between them.
tr_status tr_parse_arguments(tr_case *c, const char *text);
// The value alone.
tr_status tr_parse_value(tr_case *c, int param, const char *text);
// Expected values of outputs, in the same syntax.
tr_status tr_parse_expected(tr_case *c, const char *text);
// An operator's name and its arguments, as on a command line. Initialises and completes the case;
// after a failure there is nothing to release.
tr_status tr_parse_call(tr_case *c, int argc, char **argv);

// Refuses a literal value that the tensor's dtype cannot hold, rounding aside.
tr_status tr_check_values(const char *who, const tr_tensor_spec *tensor);

// print.c: the text that parses back to the same thing.

void tr_print_number(tr_buffer *to, tr_dtype dtype, tr_number value);
void tr_print_integers(tr_buffer *to, const int64_t *value, int64_t count); // "[2,3]"
void tr_print_choices(tr_buffer *to, const char *const *names); // "one of a, b", up to a NULL
void tr_print_arguments(tr_buffer *to, const tr_case *c);
void tr_print_expected(tr_buffer *to, const tr_case *c);

extern const char *const tr_terms_names[]; // by tr_terms, then NULL
extern const char *const tr_route_names[]; // likewise
