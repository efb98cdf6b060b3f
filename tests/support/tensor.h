// Tensors in device memory, which on the CPU a test may read and write directly.
#pragma once

#include "core/element.h"
#include "support/layout.h"
#include "support/testing.h"

// What a new tensor's storage holds in every byte.
enum { CANARY = 0xA5 };

typedef struct {
    tr_view view;
    aclTensor *acl;
    char *data;
    void *allocation; // what tensor_free frees; NULL if the storage is another's
} tensor;

tensor tensor_new(tr_view view);
tensor tensor_over(tr_view view, void *data);
void tensor_free(tensor t);

// Elements are numbered in row-major order.
char *tensor_at(const tensor *t, int64_t flat);
tr_number tensor_get(const tensor *t, int64_t flat);
void tensor_set(const tensor *t, int64_t flat, tr_number value);

typedef enum {
    VALUES_ROUGH, // every digit in use, so that the order of operations shows in the result
    VALUES_EXACT, // small non-zero integers, whose sums and products are exact in any order
    VALUES_ZERO,  // the whole storage, at once: for tests that look at no result
} values;
void tensor_fill(const tensor *t, rng *r, values kind);

// The size of a new tensor's storage. It goes on past the view, where too wide a store would land.
int64_t storage_bytes(const tr_view *view);
// Whether the storage holds CANARY outside the view. Overwrites the elements.
bool only_elements_were_written(const tensor *t);
