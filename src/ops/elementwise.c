#include "ops/elementwise.h"

tr_status tr_map_result(tr_plan *p, tr_fn fn, const tr_inputs *in, tr_view *result)
{
    const tr_fn_info *info = &tr_fns[fn];
    TR_TRY(tr_broadcast(p, in->view, info->operands, result));
    for (int i = info->operands; i < info->inputs; i++)
        if (in->view[i] && in->view[i]->rank && !tr_expands_to(in->view[i], result))
            return tr_refuse(p, "%s of shape %s does not broadcast to the result's shape %s",
                             tr_name(p, in->view[i]), tr_shape_text(in->view[i]).text,
                             tr_shape_text(result).text);
    if (tr_dtype_in(result->dtype, info->domain))
        return TR_OK;
    if (tr_dtype_in(result->dtype, TR_INEXACT))
        return tr_refuse(p, "%s is not defined for %s numbers", info->name,
                         tr_dtype_in(result->dtype, TR_COMPLEX) ? "complex" : "floating-point");
    result->dtype = TR_F32;
    return TR_OK;
}

tr_status tr_declare_map(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in, tr_dtype *dtype)
{
    tr_view result;
    TR_TRY(tr_map_result(p, fn, in, &result));
    *dtype = result.dtype;
    return tr_output(p, out, &result, TR_OUT_CASTS);
}

tr_status tr_plan_map(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in)
{
    tr_dtype dtype = TR_NO_DTYPE;
    TR_TRY(tr_declare_map(p, fn, out, in, &dtype));
    return tr_map(p, fn, dtype, out, in);
}

tr_status tr_round_operand(tr_plan *p, const tr_view *in, tr_dtype dtype, tr_view *rounded)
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
    TR_TRY(tr_map_result(p, fn, in, &result));
    tr_dtype dtype = result.dtype;
    result.dtype = TR_BOOL;
    TR_TRY(tr_output(p, out, &result, TR_OUT_ANY_DTYPE));
    if (tr_count(out) == 0)
        return TR_OK;
    // PyTorch compares in the promoted type itself, so that f16(0.3) > 0.3 is false.
    tr_view operand[TR_MAX_INPUTS];
    tr_inputs rounded = *in;
    for (int i = 0; i < tr_fns[fn].operands; i++) {
        TR_TRY(tr_round_operand(p, in->view[i], dtype, &operand[i]));
        rounded.view[i] = &operand[i];
    }
    return tr_map(p, fn, dtype, out, &rounded);
}

tr_status tr_make_number(tr_plan *p, tr_number value, tr_view *number)
{
    TR_TRY(tr_scalar(p, value.kind == TR_NUMBER_INEXACT ? TR_F64 : TR_I64, value, number));
    number->is_number = true;
    return TR_OK;
}

tr_status tr_complete_inputs(tr_plan *p, tr_fn fn, const tr_inputs *in,
                             const tr_constants *constants, tr_completed_inputs *completed)
{
    completed->in = *in;
    const double *next = constants->value;
    for (int i = 0; i < tr_fns[fn].inputs; i++) {
        if (in->view[i])
            continue;
        TR_TRY(tr_make_number(p, tr_real(*next++), &completed->number[i]));
        completed->in.view[i] = &completed->number[i];
    }
    return TR_OK;
}

tr_status tr_plan_map_with(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in,
                           const tr_constants *constants)
{
    tr_completed_inputs completed;
    TR_TRY(tr_complete_inputs(p, fn, in, constants, &completed));
    return tr_plan_map(p, fn, out, &completed.in);
}

tr_status tr_plan_predicate_with(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in,
                                 const tr_constants *constants)
{
    tr_completed_inputs completed;
    TR_TRY(tr_complete_inputs(p, fn, in, constants, &completed));
    return tr_plan_predicate(p, fn, out, &completed.in);
}

tr_status tr_map_to_temporary(tr_plan *p, tr_fn fn, const tr_inputs *in, tr_view *temporary)
{
    TR_TRY(tr_map_result(p, fn, in, temporary));
    temporary->dtype = tr_compute_dtype(temporary->dtype);
    TR_TRY(tr_temporary(p, temporary));
    return tr_map(p, fn, temporary->dtype, temporary, in);
}

tr_status tr_check_not_negative(tr_plan *p, const char *name, double value)
{
    return value >= 0 ? TR_OK : tr_refuse(p, "%s is %g; it must be 0 or more", name, value);
}
