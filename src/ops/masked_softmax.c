#include "ops/masked_softmax.h"

#include "ops/normalise.h"
#include "ops/normalise_grad.h"
#include "plan/steps/map.h"

enum { HIDDEN_SCORE = -10000 };

// True above the diagonal. Each row is the one before, shifted, so one vector holds them all.
static tr_status causal_mask(tr_plan *p, int64_t rows, int64_t cols, tr_view *mask)
{
    *mask = (tr_view){.shape = {rows + cols - 1}, .rank = 1, .dtype = TR_BOOL};
    TR_TRY(tr_temporary(p, mask));
    const tr_view shown = tr_slice(mask, 0, 0, rows, 1);
    const tr_view hidden = tr_slice(mask, 0, rows, cols - 1, 1);
    TR_TRY(tr_fill(p, &shown, tr_integer(0)));
    TR_TRY(tr_fill(p, &hidden, tr_integer(1)));
    *mask = (tr_view){{rows, cols}, {-1, 1}, rows - 1, 2, TR_BOOL, mask->slot, false};
    return TR_OK;
}

// Declares `out`, and makes `work`, a temporary of its shape in the compute type.
static tr_status prepare(tr_plan *p, const tr_view *x, tr_masking how, tr_view *out, tr_view *work)
{
    *work = *x;
    TR_TRY(tr_check_rank(p, x, 2, TR_MAX_RANK));
    if (!how.is_causal && !how.mask)
        return tr_fail(TR_NULL_ARGUMENT, p->name, "mask is null, and fixedTriuMask is false");
    if (!how.is_causal)
        TR_TRY(tr_check_expands(p, how.mask, x));
    TR_TRY(tr_output(p, out, x, TR_OUT_ANY_DTYPE));
    work->dtype = tr_compute_dtype(tr_promote(x->dtype, out->dtype));
    return tr_temporary(p, work);
}

// out = hidden where the mask is true, and else in * scale. It overwrites `work`.
static tr_status scale_and_hide(tr_plan *p, const tr_view *in, tr_masking how, double hidden,
                                const tr_view *work, const tr_view *out)
{
    if (tr_count(out) == 0)
        return TR_OK;
    tr_view mask;
    tr_view factor;
    tr_view filler;
    if (how.is_causal)
        TR_TRY(causal_mask(p, in->shape[in->rank - 2], in->shape[in->rank - 1], &mask));
    TR_TRY(tr_scalar(p, work->dtype, tr_real(how.scale), &factor));
    TR_TRY(tr_scalar(p, work->dtype, tr_real(hidden), &filler));
    TR_TRY(tr_map(p, TR_FN_mul, work->dtype, work, TR_INPUTS(in, &factor)));
    return tr_map(p, TR_FN_masked_fill, work->dtype, out,
                  TR_INPUTS(work, how.is_causal ? &mask : how.mask, &filler));
}

tr_status tr_plan_masked_softmax(tr_plan *p, const tr_view *x, tr_masking how, tr_view *out)
{
    tr_view scores;
    TR_TRY(prepare(p, x, how, out, &scores));
    TR_TRY(scale_and_hide(p, x, how, HIDDEN_SCORE, &scores, &scores));
    return tr_plan_softmax(p, TR_ROW_SOFTMAX, &scores, -1, out);
}

tr_status tr_plan_masked_softmax_grad(tr_plan *p, const tr_view *grad, const tr_view *y,
                                      tr_masking how, tr_view *out)
{
    tr_view dscores;
    TR_TRY(prepare(p, grad, how, out, &dscores));
    TR_TRY(tr_plan_softmax_grad(p, TR_ROW_GRAD_SOFTMAX, grad, y, -1, &dscores));
    return scale_and_hide(p, &dscores, how, 0, &dscores, out);
}
