// Powers, rounding, and the passage between real and complex numbers.
#pragma once

#include "ops/elementwise.h"

// For a scalar exponent. The small ones that models use take no logarithm.
tr_status tr_plan_power(tr_plan *p, const tr_view *self, const tr_view *exponent, tr_view *out);

// For a function that would leave every integer as it is.
static inline tr_fn tr_fn_of_floats(tr_fn fn, const tr_view *self)
{
    return tr_dtype_in(self->dtype, TR_FLOATS) ? fn : TR_FN_copy;
}
tr_status tr_plan_round(tr_plan *p, const tr_view *self, int64_t decimals, tr_view *out);

// `of_real` of a real tensor, or `of_parts` of a complex one's imaginary and real parts.
tr_status tr_plan_measure(tr_plan *p, tr_fn of_real, tr_fn of_parts, const tr_view *self,
                          tr_view *out);
tr_status tr_plan_sign(tr_plan *p, const tr_view *self, tr_view *out);
tr_status tr_plan_complex(tr_plan *p, const tr_view *real, const tr_view *imaginary, tr_view *out);
tr_status tr_plan_polar(tr_plan *p, const tr_view *size, const tr_view *angle, tr_view *out);
