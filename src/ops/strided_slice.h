// Python's basic indexing, spelled with lists and bit masks as TensorFlow does.
#pragma once

#include "ops/rules.h"

// Entry k of the lists, and bit k of the masks, describe the k-th item between the brackets.
typedef struct {
    tr_ints begin, end, step;
    int64_t no_begin, no_end, is_ellipsis, is_new_axis, is_index;
} tr_slice_items;

tr_status tr_plan_strided_slice(tr_plan *p, const tr_view *self, tr_slice_items items,
                                tr_view *out);
