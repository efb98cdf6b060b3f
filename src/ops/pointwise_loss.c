#include "ops/pointwise_loss.h"

#include "plan/steps/reduce.h"

enum { NONE, MEAN, SUM };

tr_status tr_check_either_float(tr_plan *p, const tr_view *a, const tr_view *b)
{
    if (tr_dtype_in(a->dtype, TR_FLOATS) || tr_dtype_in(b->dtype, TR_FLOATS))
        return TR_OK;
    return tr_refuse(p, "%s has dtype %s and %s has dtype %s; one of them must be a float",
                     tr_name(p, a), tr_dtype_name(a->dtype), tr_name(p, b),
                     tr_dtype_name(b->dtype));
}

tr_status tr_plan_pointwise_loss(tr_plan *p, tr_fn fn, const tr_inputs *in, double absent,
                                 int64_t reduction, tr_view *out)
{
    tr_completed_inputs all;
    TR_TRY(tr_complete_inputs(p, fn, in, TR_CONSTANTS(absent, absent), &all));
    if (reduction == NONE)
        return tr_plan_map(p, fn, out, &all.in);
    tr_view total;
    TR_TRY(tr_map_result(p, fn, &all.in, &total));
    total.rank = 0;
    TR_TRY(tr_output(p, out, &total, TR_OUT_CASTS));
    tr_view terms;
    TR_TRY(tr_map_to_temporary(p, fn, &all.in, &terms));
    terms = tr_at_least_1d(&terms);
    for (total = *out; total.rank < terms.rank;)
        total = tr_insert_axis(&total, 0, 1);
    return tr_reduce(
        p, &total, &terms,
        (tr_reduce_params){.reduction = reduction == MEAN ? TR_REDUCE_MEAN : TR_REDUCE_SUM,
                           .axes = (1U << terms.rank) - 1,
                           .dtype = terms.dtype});
}

// The gradient of a mean is one number, so this is not a pass over the terms.
static tr_status share_among_terms(tr_plan *p, const tr_inputs *in, tr_dtype dtype, tr_view *share)
{
    tr_view terms;
    TR_TRY(tr_broadcast(p, &in->view[1], 2, &terms));
    tr_view count;
    TR_TRY(tr_make_number(p, tr_integer(tr_count(&terms)), &count));
    *share = *in->view[0];
    share->dtype = tr_compute_dtype(dtype);
    TR_TRY(tr_temporary(p, share));
    return tr_map(p, TR_FN_div, dtype, share, TR_INPUTS(in->view[0], &count));
}

tr_status tr_plan_pointwise_loss_backward(tr_plan *p, tr_fn fn, const tr_inputs *in, double absent,
                                          int64_t reduction, tr_view *out)
{
    tr_completed_inputs all;
    TR_TRY(tr_complete_inputs(p, fn, in, TR_CONSTANTS(absent, absent), &all));
    tr_dtype dtype = TR_NO_DTYPE;
    TR_TRY(tr_declare_map(p, fn, out, &all.in, &dtype));
    tr_view share;
    if (reduction == MEAN && tr_count(out) > 0) {
        TR_TRY(share_among_terms(p, in, dtype, &share));
        all.in.view[0] = &share;
    }
    if (fn == TR_FN_kl_div_backward || fn == TR_FN_kl_div_log_backward)
        all.in.view[1] = all.in.view[0]; // self gives only its shape, so it need not be read
    return tr_map(p, fn, dtype, out, &all.in);
}
