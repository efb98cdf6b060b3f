// Convolution, pooling and unfolding.
#pragma once

#include "ops/rules.h"

typedef struct {
    tr_ints stride, padding, dilation, output_padding;
    int64_t groups;
    bool is_transposed;
} tr_convolution;

// `bias` may be NULL.
tr_status tr_plan_convolution(tr_plan *p, const tr_view *x, const tr_view *weight,
                              const tr_view *bias, const tr_convolution *how, tr_view *out);

typedef struct {
    tr_ints kernel, stride, padding, dilation;
    bool rounds_up; // keeps a last window that runs past the padding
} tr_pooling;

// A divisor of 0 is the number of taps.
tr_status tr_plan_average_pool(tr_plan *p, const tr_view *x, const tr_pooling *how,
                               bool counts_padding, int64_t divisor, tr_view *out);
tr_status tr_plan_max_pool(tr_plan *p, const tr_view *x, const tr_pooling *how, tr_view *out);
tr_status tr_plan_unfold(tr_plan *p, const tr_view *x, const tr_pooling *how, tr_view *out);
