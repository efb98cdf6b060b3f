// The single-operator route: what its handles hold, and the call that all its entry points make.
#pragma once

#include "acl/acl_op.h"
#include "ops/call.h"

enum { TR_MAX_DESC_RANK = 32, TR_DESC_NAME_BYTES = 64 };

// Like an aclTensor, a description is judged when an operator uses it.
struct aclTensorDesc {
    int rank; // as given: 1 if the rank is unknown
    int64_t dims[TR_MAX_DESC_RANK];
    toprope_tensor form;  // what those say
    aclTensor tensor;     // the same, ready for planning
    int64_t stored_count; // elements in the stored shape; -1 if none was given
    bool is_on_host;
    void *constant; // from malloc, or NULL
    size_t constant_bytes;
    char name[TR_DESC_NAME_BYTES];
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
void tr_shape_desc(aclTensorDesc *desc, aclDataType dtype, int rank, const int64_t *dims);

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
