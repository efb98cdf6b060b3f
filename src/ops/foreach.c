#include "ops/foreach.h"

#include <inttypes.h>

tr_status tr_check_single(tr_plan *p, const tr_view *view)
{
    if (view->rank <= 1 && tr_count(view) == 1)
        return TR_OK;
    return tr_refuse(p, "%s has shape %s; it must be [] or [1]", tr_name(p, view),
                     tr_shape_text(view).text);
}

tr_status tr_plan_scaled_sum(tr_plan *p, const tr_view *self, const tr_view *other,
                             const tr_view *alpha, bool subtracts, tr_view *out)
{
    TR_TRY(tr_check_single(p, alpha));
    TR_TRY(tr_check_same_dtype(p, self, other));
    TR_TRY(tr_check_same_dtype(p, self, alpha));
    tr_view factor = *alpha;
    if (subtracts) {
        TR_TRY(tr_temporary(p, &factor));
        TR_TRY(tr_map(p, TR_FN_neg, factor.dtype, &factor, TR_INPUTS(alpha)));
    }
    return tr_plan_map(p, TR_FN_add_scaled, out, TR_INPUTS(self, other, &factor));
}

tr_status tr_plan_round_off(tr_plan *p, const tr_view *self, int64_t mode, tr_view *out)
{
    static const tr_fn by_mode[] = {[1] = TR_FN_round,
                                    [2] = TR_FN_floor,
                                    [3] = TR_FN_ceil,
                                    [5] = TR_FN_trunc,
                                    [7] = TR_FN_frac};
    if (mode < 0 || mode >= (int64_t)TR_COUNT_OF(by_mode) || !by_mode[mode])
        return tr_refuse(p, "mode is %" PRId64 "; allowed: 1, 2, 3, 5 or 7", mode);
    if (tr_dtype_in(self->dtype, TR_FLOATS))
        return tr_plan_map(p, by_mode[mode], out, TR_INPUTS(self));
    TR_TRY(tr_output(p, out, self, TR_OUT_CASTS));
    return by_mode[mode] == TR_FN_frac ? tr_fill(p, out, tr_integer(0)) : tr_assign(p, out, self);
}

tr_status tr_plan_weighted_member(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in,
                                  int64_t member, int64_t members)
{
    int last = tr_fns[fn].inputs - 1;
    const tr_view *weights = in->view[last];
    if (weights->rank != 1 || weights->shape[0] != members)
        return tr_refuse(p, "%s has shape %s; it must be [%" PRId64 "], as long as the lists",
                         tr_name(p, weights), tr_shape_text(weights).text, members);
    tr_view weight = tr_slice(weights, 0, member, 1, 1);
    tr_inputs own = *in;
    own.view[last] = &weight;
    return tr_plan_map(p, fn, out, &own);
}
