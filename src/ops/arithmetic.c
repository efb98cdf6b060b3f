#include "ops/arithmetic.h"

#include <math.h>

tr_status tr_plan_outer(tr_plan *p, const tr_view *self, const tr_view *other, tr_view *out)
{
    if (self->rank != 1 || other->rank != 1)
        return tr_refuse(p, "%s has rank %d and %s has rank %d; both must be vectors",
                         tr_name(p, self), self->rank, tr_name(p, other), other->rank);
    tr_view column = tr_insert_axis(self, 1, 1);
    return tr_plan_map(p, TR_FN_mul, out, TR_INPUTS(&column, other));
}

// PyTorch refuses a float alpha for integers by its type. We go by its value, since ggml passes
// every alpha as a float.
static tr_status check_alpha(tr_plan *p, tr_number alpha, tr_dtype result)
{
    if (alpha.im != 0 && !tr_dtype_in(result, TR_COMPLEX))
        return tr_refuse(p, "alpha is complex, but the result has dtype %s", tr_dtype_name(result));
    if (!tr_dtype_in(result, TR_INEXACT) && alpha.kind == TR_NUMBER_INEXACT &&
        !(fabs(alpha.re) < 0x1p63 && alpha.re == trunc(alpha.re)))
        return tr_refuse(
            p, "alpha is %g, but the result has dtype %s; it must be a whole number below 2^63",
            alpha.re, tr_dtype_name(result));
    return TR_OK;
}

static tr_number negate(tr_number value)
{
    if (value.kind == TR_NUMBER_INEXACT)
        return tr_complex(-value.re, -value.im);
    return tr_unsigned(-(uint64_t)value.bits);
}

// `fn` is add or sub.
static tr_status plan_scaled(tr_plan *p, tr_fn fn, const tr_view *self, const tr_view *other,
                             tr_number alpha, tr_view *out)
{
    if (alpha.re == 1 && alpha.im == 0)
        return tr_plan_map(p, fn, out, TR_INPUTS(self, other));
    tr_dtype dtype = TR_NO_DTYPE;
    TR_TRY(tr_declare_map(p, fn, out, TR_INPUTS(self, other), &dtype));
    TR_TRY(check_alpha(p, alpha, dtype));
    tr_dtype compute = tr_compute_dtype(dtype);
    if (!tr_dtype_in(compute, TR_INEXACT) && alpha.kind == TR_NUMBER_INEXACT)
        alpha =
            tr_cast(TR_I64, alpha); // so that it wraps as an integer does, and does not saturate
    alpha = tr_cast(compute, alpha);
    tr_view factor;
    TR_TRY(tr_scalar(p, compute, fn == TR_FN_sub ? negate(alpha) : alpha, &factor));
    return tr_map(p, TR_FN_add_scaled, dtype, out, TR_INPUTS(self, other, &factor));
}

tr_status tr_plan_add(tr_plan *p, const tr_view *self, const tr_view *other, const tr_view *alpha,
                      tr_view *out)
{
    return plan_scaled(p, TR_FN_add, self, other, tr_value_of(p, alpha), out);
}

tr_status tr_plan_sub(tr_plan *p, const tr_view *self, const tr_view *other, const tr_view *alpha,
                      tr_view *out)
{
    return plan_scaled(p, TR_FN_sub, self, other, tr_value_of(p, alpha), out);
}

// PyTorch keeps a scalar in f32 only as the second operand.
tr_status tr_plan_sub_from(tr_plan *p, const tr_view *self, const tr_view *number,
                           const tr_view *alpha, tr_view *out)
{
    tr_view first = *number;
    if (!tr_dtype_in(number->dtype, TR_COMPLEX))
        TR_TRY(tr_round_operand(p, number, self->dtype, &first));
    return tr_plan_sub(p, &first, self, alpha, out);
}

tr_status tr_plan_divide(tr_plan *p, const tr_view *self, const tr_view *other,
                         tr_quotient_rounding rounding, tr_view *out)
{
    tr_fn fn = rounding == TR_TOWARD_ZERO ? TR_FN_trunc_div
               : rounding == TR_DOWNWARD  ? TR_FN_floor_div
                                          : TR_FN_div;
    return tr_plan_map(p, fn, out, TR_INPUTS(self, other));
}
