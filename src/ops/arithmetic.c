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

// PyTorch compares in the promoted type itself, so that f16(0.3) > 0.3 is false.
static tr_status round_operand(tr_plan *p, const tr_view *in, tr_dtype dtype, tr_view *rounded)
{
    *rounded = *in;
    if (in->dtype == dtype || !tr_dtype_in(dtype, TR_HALVES))
        return TR_OK;
    if (in->is_number)
        return tr_scalar(p, dtype, tr_value_of(p, in), rounded);
    rounded->dtype = dtype;
    TR_TRY(tr_temporary(p, rounded));
    return tr_assign(p, rounded, in);
}

tr_status tr_plan_predicate(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in)
{
    tr_view result;
    TR_TRY(tr_broadcast(p, in->view, tr_fns[fn].operands, &result));
    tr_dtype dtype = result.dtype;
    result.dtype = TR_BOOL;
    TR_TRY(tr_output(p, out, &result, TR_OUT_ANY_DTYPE));
    if (tr_count(out) == 0)
        return TR_OK;
    tr_view operand[TR_MAX_INPUTS];
    tr_inputs rounded = *in;
    for (int i = 0; i < tr_fns[fn].operands; i++) {
        TR_TRY(round_operand(p, in->view[i], dtype, &operand[i]));
        rounded.view[i] = &operand[i];
    }
    return tr_map(p, fn, dtype, out, &rounded);
}

// The number 0, which promotes nothing.
static tr_status make_zero(tr_plan *p, tr_view *zero)
{
    TR_TRY(tr_scalar(p, TR_BOOL, tr_integer(0), zero));
    zero->is_number = true;
    return TR_OK;
}

tr_status tr_plan_logical_not(tr_plan *p, const tr_view *self, tr_view *out)
{
    tr_view zero;
    TR_TRY(make_zero(p, &zero));
    return tr_plan_predicate(p, TR_FN_eq, out, TR_INPUTS(self, &zero));
}

static tr_number extreme_of(tr_dtype dtype, bool is_highest)
{
    if (tr_dtype_in(dtype, TR_FLOATS))
        return tr_real(is_highest ? INFINITY : -INFINITY);
    bool is_signed = tr_dtype_in(dtype, TR_SIGNED);
    uint64_t highest = UINT64_MAX >> (64 - 8 * tr_dtype_size(dtype) + is_signed);
    return tr_unsigned(is_highest ? highest : is_signed ? ~highest : 0);
}

// A missing bound is the type's extreme. So is one past that, which must not wrap.
static tr_status make_bound(tr_plan *p, const tr_view *given, bool is_upper, tr_dtype compute,
                            tr_view *bound)
{
    tr_number value = given ? tr_value_of(p, given) : extreme_of(compute, is_upper);
    if (given && tr_dtype_in(compute, TR_INTEGERS) && tr_cast(compute, value).re != value.re)
        value = extreme_of(compute, value.re > 0);
    return tr_scalar(p, compute, value, bound);
}

tr_status tr_plan_clamp(tr_plan *p, const tr_view *self, const tr_view *min, const tr_view *max,
                        tr_view *out)
{
    if (!min && !max)
        return tr_fail(TR_NULL_ARGUMENT, p->name, "min and max are both null");
    tr_dtype dtype = TR_NO_DTYPE;
    TR_TRY(declare_result(p, TR_FN_clamp, out, TR_INPUTS(self, min ? min : max, max ? max : min),
                          &dtype));
    tr_view lower;
    tr_view upper;
    TR_TRY(make_bound(p, min, false, tr_compute_dtype(dtype), &lower));
    TR_TRY(make_bound(p, max, true, tr_compute_dtype(dtype), &upper));
    return tr_map(p, TR_FN_clamp, dtype, out, TR_INPUTS(self, &lower, &upper));
}

tr_status tr_plan_relu(tr_plan *p, const tr_view *self, tr_view *out)
{
    tr_view zero;
    TR_TRY(make_zero(p, &zero));
    return tr_plan_clamp(p, self, &zero, NULL, out);
}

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
    TR_TRY(declare_result(p, fn, out, TR_INPUTS(self, other), &dtype));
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
