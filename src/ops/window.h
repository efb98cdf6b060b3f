// Pooling and unfolding, and their gradients. An index counts the elements of a plane of x, or of a
// volume, in row-major order.
#pragma once

#include "ops/sliding.h"

typedef struct {
    int axes;
    tr_pooling window;
    bool counts_padding;
    int64_t divisor; // 0 for the number of taps
} tr_averaging;

tr_status tr_plan_average_pool(tr_plan *p, const tr_view *x, const tr_averaging *how, tr_view *out);
tr_status tr_plan_average_pool_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                        const tr_averaging *how, tr_view *out);

tr_status tr_plan_max_pool(tr_plan *p, const tr_view *x, const tr_pooling *how, tr_view *out);
tr_status tr_plan_max_pool_indices(tr_plan *p, const tr_view *x, int axes, const tr_pooling *how,
                                   tr_view *out, tr_view *indices);
tr_status tr_plan_max_pool_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                    const tr_view *indices, int axes, const tr_pooling *how,
                                    tr_view *out);
tr_status tr_plan_adaptive_max_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                        const tr_view *indices, int axes, tr_view *out);
tr_status tr_plan_max_unpool(tr_plan *p, const tr_view *x, const tr_view *indices, int axes,
                             tr_ints size, tr_view *out);

// The mask is opaque to clients. It is filled with zeros: the backward pass has x, and finds the
// maxima again.
tr_status tr_plan_max_pool_mask(tr_plan *p, const tr_view *x, const tr_pooling *how, tr_view *out,
                                tr_view *mask);
tr_status tr_plan_max_pool_mask_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                         const tr_view *mask, const tr_pooling *how, tr_view *out);

tr_status tr_plan_unfold(tr_plan *p, const tr_view *x, const tr_pooling *how, tr_view *out);
tr_status tr_plan_fold(tr_plan *p, const tr_view *x, tr_ints size, const tr_pooling *how,
                       tr_view *out);
