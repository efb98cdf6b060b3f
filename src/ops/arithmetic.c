#include "ops/arithmetic.h"

#include <math.h>

// Declares the output and gives the promoted dtype.
static tr_status declare_result(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in,
                                tr_dtype *dtype)
{
    tr_view result;
    TR_TRY(tr_broadcast(p, in->view, tr_fns[fn].operands, &result));
    if (!tr_dtype_in(result.dtype, tr_fns[fn].domain)) {
        if (tr_dtype_in(result.dtype, TR_COMPLEX))
            return tr_refuse(p, "%s is not defined for complex numbers", tr_fns[fn].name);
        result.dtype = TR_F32;
    }
    *dtype = result.dtype;
    return tr_output(p, out, &result, TR_OUT_CASTS);
}

tr_status tr_plan_map(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in)
{
    tr_dtype dtype = TR_NO_DTYPE;
    TR_TRY(declare_result(p, fn, out, in, &dtype));
    return tr_map(p, fn, dtype, out, in);
}

// PyTorch refuses a float alpha for integers by its type. We go by its value, since ggml passes
// every alpha as a float.
static tr_status check_alpha(tr_plan *p, tr_number alpha, tr_dtype result)
{
    if (alpha.im != 0 && !tr_dtype_in(result, TR_COMPLEX))
        return tr_refuse(p, "alpha is complex, but the result has dtype %s", tr_dtype_name(result));
    if (!tr_dtype_in(result, TR_INEXACT) && (!isfinite(alpha.re) || alpha.re != trunc(alpha.re)))
        return tr_refuse(p, "alpha is %g, but the result has dtype %s; it must be a whole number",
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
    TR_TRY(declare_result(p, fn, out, TR_INPUTS(self, other), &dtype));
    TR_TRY(check_alpha(p, alpha, dtype));
    tr_dtype compute = tr_compute_dtype(dtype);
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
