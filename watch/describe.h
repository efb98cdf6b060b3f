// From a program's arguments to the case that has their views and attributes.
#pragma once

#include "case/case.h"

// For a call that planning has accepted. Only tensors that are on the host get their data.
void tr_describe_call(tr_case *c, const tr_op *op, const tr_value *value);

// Gives the tensor, as literal values, what its view sees in the host's `storage`.
void tr_give_values(tr_case *c, tr_tensor_spec *tensor, const void *storage);

// The address that a described tensor's offset counts from, given its descriptor's.
const char *tr_described_storage(const tr_tensor_spec *tensor, const tr_view *view,
                                 const void *data);
