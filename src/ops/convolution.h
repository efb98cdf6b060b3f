// Convolutions and their gradients. Where there are three outputs, they are the gradients of the
// input, the weight and the bias.
#pragma once

#include "ops/rules.h"

typedef struct {
    tr_ints stride, padding, dilation, output_padding;
    int64_t groups;
    bool is_transposed;
    int64_t math_type; // cubeMathType
} tr_convolution;

// `bias` may be NULL.
tr_status tr_plan_convolution(tr_plan *p, const tr_view *x, const tr_view *weight,
                              const tr_view *bias, const tr_convolution *how, tr_view *out);
tr_status tr_plan_convolution_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                       const tr_view *weight, const tr_convolution *how,
                                       tr_bools mask, tr_view *out[3]);
// With a group for each channel of x.
tr_status tr_plan_depthwise(tr_plan *p, const tr_view *x, const tr_view *weight, tr_ints kernel,
                            const tr_view *bias, tr_convolution how, tr_view *out);

// As torch.conv_tbc: x is [time, batch, channel], and weight [tap, input, output].
tr_status tr_plan_time_first(tr_plan *p, const tr_view *x, const tr_view *weight,
                             const tr_view *bias, int64_t padding, tr_view *out);
tr_status tr_plan_time_first_backward(tr_plan *p, const tr_view *gradient, const tr_view *x,
                                      const tr_view *weight, const tr_view *bias, int64_t padding,
                                      tr_view *out[3]);
