// The single-operator route: what its handles hold, and the call that all its entry points make.
#pragma once

#include "acl/acl_op.h"
#include "ops/call.h"
#include "ops/form.h"

#include <string.h>

enum { TR_MAX_DESC_RANK = 32, TR_DESC_NAME_BYTES = 64, TR_UNKNOWN_RANK_MARK = -2 };

// Like an aclTensor, a description is judged when an operator uses it.
struct aclTensorDesc {
    int rank;             // as given: 1 if the rank is unknown
    aclTensor tensor;     // ready for planning, but for its data
    int64_t stored_count; // elements in the stored shape; -1 if none was given
    bool is_on_host;
    void *constant; // from malloc, or NULL
    size_t constant_bytes;
    char name[TR_DESC_NAME_BYTES];
    int64_t other_dims[TR_MAX_DESC_RANK]; // those that the tensor's view cannot hold
};

struct aclDataBuffer {
    void *data;
    size_t size;
};

struct aclopAttr {
    toprope_attr attr[TR_MAX_PARAMS];
    void *memory[TR_MAX_PARAMS]; // from malloc: each attribute's name, and its string or list
    int count;
};

// Gives a description its dtype and a shape of at most TR_MAX_DESC_RANK axes, and keeps the rest.
TR_INLINE void tr_shape_desc(aclTensorDesc *desc, aclDataType dtype, int rank, const int64_t *dims)
{
    bool has_any_rank = rank == 1 && dims[0] == TR_UNKNOWN_RANK_MARK;
    desc->rank = rank;
    desc->stored_count = -1;
    tr_describe_dims(&desc->tensor, dtype, has_any_rank ? TOPROPE_ANY : rank, dims);
    if (desc->tensor.view.rank != rank)
        memcpy(desc->other_dims, dims, (size_t)rank * sizeof *dims);
}

static inline const int64_t *tr_desc_dims(const aclTensorDesc *desc)
{
    return desc->tensor.view.rank == desc->rank ? desc->tensor.view.shape : desc->other_dims;
}

typedef struct {
    int count;
    const aclTensorDesc *const *desc;
    const aclDataBuffer *const *buffer;
} tr_single_tensors;
#define TR_SINGLE_TENSORS(count, descs, buffers)                       \
    ((tr_single_tensors){count, (const aclTensorDesc *const *)(descs), \
                         (const aclDataBuffer *const *)(buffers)})

typedef enum {
    TR_SINGLE_RUN,
    TR_SINGLE_RUN_AND_DESCRIBE, // fills in what the outputs' descriptions leave open
    TR_SINGLE_INFER,            // replaces their dtypes and shapes, and runs nothing
} tr_single_mode;

typedef struct {
    tr_single_mode mode;
    const char *op;
    tr_single_tensors in, out;
    const aclopAttr *attr; // may be NULL
    aclrtStream stream;
} tr_single;

tr_status tr_call_single(const tr_single *single, const char *who);
