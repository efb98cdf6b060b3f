// An operator call written as data, so that one test can sweep many operators.
#pragma once

#include "ops/schema.h"
#include "support/tensor.h"

enum { MAX_CALL_TENSORS = 12 };
enum { TILED_BYTES = 320000 }; // operands of this size are split into tiles and among threads

// Arguments are taken in the order of the signature. A dtype is the output's, a scalar is 2, a real
// is 0.5, and a tensor named "index" gets indices into axis integer[0] of the first tensor. One
// named "indices" gets them into a plane of the second. "inputSize" holds its integer twice.
typedef struct {
    const char *op;
    tr_view tensor[MAX_CALL_TENSORS];
    int64_t integer[8]; // ints, bools, and the one member of an int array
    bool rounds;        // even on VALUES_EXACT, so that back ends may differ in the last digits
    bool stages;        // its lowering keeps something for every element in a temporary
    const char *string;
    const char *absent; // the names of null arguments, each followed by a space
} call_spec;

typedef struct {
    const call_spec *spec;
    const tr_op *op;
    tr_value value[TR_MAX_PARAMS];
    tensor tensor[MAX_CALL_TENSORS];
    int tensors;
    const tensor *out; // the first
    aclScalar *scalar;
} call;

// Makes each tensor with `make`, such as tensor_new, and fills the inputs, the same way each time.
void call_open(call *c, const call_spec *spec, tensor (*make)(tr_view), values kind);
// Runs both phases on the default stream and waits.
aclError call_run(const call *c);
// A copy of the output's storage, gaps included, for the caller to free.
char *call_saved_output(const call *c);
// Runs from a saved output, which in-place operators read.
void call_run_from(const call *c, const char *initial);
bool call_has_bits(const call *c, const char *expected);
void call_close(const call *c);
// Describes the call, for a failure's message.
void call_print(const call *c);

// Calls of every operator family in the layouts that take different loops, each with an operand of
// about `bytes`. Gives each to `visit`.
void for_each_family_call(int64_t bytes, void (*visit)(const call_spec *spec));
