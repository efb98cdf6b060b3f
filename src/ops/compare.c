#include "ops/compare.h"

tr_status tr_plan_is_close(tr_plan *p, const tr_view *self, const tr_view *other, double rtol,
                           double atol, bool equal_nan, tr_view *out)
{
    TR_TRY(tr_check_not_negative(p, "rtol", rtol));
    TR_TRY(tr_check_not_negative(p, "atol", atol));
    // Integers are otherwise compared as f32, which cannot tell large ones apart.
    if (rtol == 0 && atol == 0 && !tr_dtype_in(tr_promote(self->dtype, other->dtype), TR_FLOATS))
        return tr_plan_predicate(p, TR_FN_eq, out, TR_INPUTS(self, other));
    return tr_plan_predicate_with(p, TR_FN_is_close, out, TR_INPUTS(self, other),
                                  TR_CONSTANTS(rtol, atol, equal_nan));
}

// Bools as the bytes that they are, which no pass then has to turn into 0 and 1.
static tr_view bools_as_bytes(const tr_view *view)
{
    return view->dtype == TR_BOOL ? tr_as_bits(view) : *view;
}

tr_status tr_plan_logical(tr_plan *p, tr_fn fn, const tr_view *self, const tr_view *other,
                          tr_view *out)
{
    const tr_inputs *in = TR_INPUTS(self, other);
    tr_view result;
    TR_TRY(tr_broadcast(p, in->view, 2, &result));
    result.dtype = TR_BOOL;
    TR_TRY(tr_output(p, out, &result, TR_OUT_ANY_DTYPE));
    const tr_view operand[] = {bools_as_bytes(self), bools_as_bytes(other)};
    bool are_bytes = operand[0].dtype == TR_U8 && operand[1].dtype == TR_U8;
    return tr_map(p, fn, are_bytes ? TR_U8 : TR_BOOL, out, TR_INPUTS(&operand[0], &operand[1]));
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
    const tr_view operand = bools_as_bytes(self);
    return tr_plan_predicate(p, TR_FN_eq, out, TR_INPUTS(&operand, &zero));
}

tr_status tr_plan_bitwise(tr_plan *p, tr_fn fn, const tr_view *self, const tr_view *other,
                          tr_view *out)
{
    if (self->dtype != TR_BOOL || other->dtype != TR_BOOL)
        return tr_plan_map(p, fn, out, TR_INPUTS(self, other));
    fn = fn == TR_FN_bit_and ? TR_FN_both : fn == TR_FN_bit_or ? TR_FN_either : TR_FN_just_one;
    return tr_plan_logical(p, fn, self, other, out);
}

tr_status tr_plan_bitwise_not(tr_plan *p, const tr_view *self, tr_view *out)
{
    if (self->dtype == TR_BOOL)
        return tr_plan_logical_not(p, self, out);
    tr_view ones;
    TR_TRY(tr_scalar(p, self->dtype, tr_integer(-1), &ones));
    return tr_plan_map(p, TR_FN_bit_xor, out, TR_INPUTS(self, &ones));
}

tr_status tr_plan_where(tr_plan *p, const tr_view *condition, const tr_view *self,
                        const tr_view *other, tr_view *out)
{
    const tr_inputs *in = TR_INPUTS(self, other, condition);
    tr_view values;
    tr_view result;
    TR_TRY(tr_broadcast(p, in->view, 2, &values));
    TR_TRY(tr_broadcast(p, in->view, 3, &result));
    result.dtype = values.dtype;
    TR_TRY(tr_output(p, out, &result, TR_OUT_CASTS));
    tr_view mask = *condition;
    mask.dtype = TR_BOOL;
    if (self->dtype != out->dtype || other->dtype != out->dtype ||
        !tr_dtype_in(out->dtype, TR_HALVES))
        return tr_map(p, TR_FN_masked_fill, result.dtype, out, TR_INPUTS(other, &mask, self));
    // Picking needs no conversion to f32 and back.
    const tr_view bits[] = {tr_as_bits(out), tr_as_bits(other), tr_as_bits(self)};
    return tr_map(p, TR_FN_masked_fill, TR_U16, &bits[0], TR_INPUTS(&bits[1], &mask, &bits[2]));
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

static tr_status check_bounded(tr_plan *p, const tr_view *min, const tr_view *max)
{
    return min || max ? TR_OK : tr_fail(TR_NULL_ARGUMENT, p->name, "min and max are both null");
}

tr_status tr_plan_clamp(tr_plan *p, const tr_view *self, const tr_view *min, const tr_view *max,
                        tr_view *out)
{
    TR_TRY(check_bounded(p, min, max));
    tr_dtype dtype = TR_NO_DTYPE;
    TR_TRY(tr_declare_map(p, TR_FN_clamp, out, TR_INPUTS(self, min ? min : max, max ? max : min),
                          &dtype));
    tr_view lower;
    tr_view upper;
    TR_TRY(make_bound(p, min, false, tr_compute_dtype(dtype), &lower));
    TR_TRY(make_bound(p, max, true, tr_compute_dtype(dtype), &upper));
    return tr_map(p, TR_FN_clamp, dtype, out, TR_INPUTS(self, &lower, &upper));
}

tr_status tr_plan_clamp_between(tr_plan *p, const tr_view *self, const tr_view *min,
                                const tr_view *max, tr_view *out)
{
    TR_TRY(check_bounded(p, min, max));
    if (min && max)
        return tr_plan_map(p, TR_FN_clamp, out, TR_INPUTS(self, min, max));
    return tr_plan_map(p, min ? TR_FN_maximum : TR_FN_minimum, out,
                       TR_INPUTS(min ? min : max, self));
}

tr_status tr_plan_hardtanh(tr_plan *p, const tr_view *self, const tr_view *min, const tr_view *max,
                           tr_view *out)
{
    if (tr_dtype_in(self->dtype, TR_FLOATS))
        return tr_plan_clamp(p, self, min, max, out);
    tr_view whole[2];
    for (int k = 0; k < 2; k++)
        TR_TRY(tr_make_number(p, tr_cast(TR_I64, tr_value_of(p, k ? max : min)), &whole[k]));
    return tr_plan_clamp(p, self, &whole[0], &whole[1], out);
}

tr_status tr_plan_relu(tr_plan *p, const tr_view *self, tr_view *out)
{
    tr_view zero;
    TR_TRY(make_zero(p, &zero));
    return tr_plan_clamp(p, self, &zero, NULL, out);
}
