// A view: how a tensor's elements lie in its storage. Element [i, j, ...] is at
// offset + i * stride[0] + j * stride[1] + ..., counted in elements from the storage's address.
#pragma once

#include "core/dtype.h"

enum { TR_MAX_RANK = 8, TR_NO_SLOT = -1 };

typedef struct {
    int64_t shape[TR_MAX_RANK];
    int64_t stride[TR_MAX_RANK];
    int64_t offset;
    int rank;
    tr_dtype dtype;
    int slot;       // which storage of its plan
    bool is_number; // an aclScalar: it promotes as a Python number does
} tr_view;

// The bytes [first, end) from the storage's address that hold a view's elements.
typedef struct {
    int64_t first, end;
} tr_span;

// False if an extent is negative or the non-zero extents' product overflows.
bool tr_checked_count(const tr_view *view, int64_t *count);
// False if an address overflows. An empty view has the span [0, 0).
bool tr_checked_span(const tr_view *view, tr_span *span);

// The rest is for views that passed both checks.

static inline int64_t tr_count(const tr_view *view)
{
    int64_t count = 1;
    for (int axis = 0; axis < view->rank; axis++)
        count *= view->shape[axis];
    return count;
}

bool tr_same_shape(const tr_view *a, const tr_view *b);
bool tr_is_dense(const tr_view *view);
// Gives `view` row-major strides and offset 0.
void tr_make_dense(tr_view *view);
tr_text tr_shape_text(const tr_view *view); // "[2,3]"

// Widens `shape` to the broadcast of itself and `view`. False if they do not broadcast.
bool tr_broadcast_shape(tr_view *shape, const tr_view *view);
// Whether `view` broadcasts to `shape`, once its surplus leading axes of extent 1 are dropped.
bool tr_expands_to(const tr_view *view, const tr_view *shape);

// Other views of the same storage. The caller has checked the axes and ranges.
tr_view tr_expand(const tr_view *view, const tr_view *shape); // needs tr_expands_to
tr_view tr_slice(const tr_view *view, int axis, int64_t start, int64_t count, int64_t step);
tr_view tr_flip(const tr_view *view, int axis);
tr_view tr_swap_axes(const tr_view *view, int a, int b);
tr_view tr_drop_axis(const tr_view *view, int axis);                   // keeps index 0 of it
tr_view tr_insert_axis(const tr_view *view, int axis, int64_t extent); // stride 0; needs rank < 8
// `axis` as two, the first of extent `parts`, which divides it. Needs a rank below 8.
tr_view tr_split_axis(const tr_view *view, int axis, int64_t parts);
