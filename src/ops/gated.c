#include "ops/gated.h"

#include "plan/steps/map.h"

static tr_status cut_in_two(tr_plan *p, const tr_view *self, int64_t dim, tr_view half[2])
{
    int axis;
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    int64_t extent = tr_at_least_1d(self).shape[axis];
    if (extent % 2)
        return tr_refuse(p, "self has shape %s; axis %d must have an even extent",
                         tr_shape_text(self).text, axis);
    for (int k = 0; k < 2; k++)
        half[k] = tr_slice(self, axis, k * (extent / 2), extent / 2, 1);
    return TR_OK;
}

tr_status tr_plan_swiglu(tr_plan *p, const tr_view *self, int64_t dim, tr_view *out)
{
    tr_view half[2];
    TR_TRY(cut_in_two(p, self, dim, half));
    TR_TRY(tr_output(p, out, &half[0], TR_OUT_CASTS));
    return tr_map(p, TR_FN_swiglu, self->dtype, out, TR_INPUTS(&half[0], &half[1]));
}

tr_status tr_plan_geglu(tr_plan *p, const tr_view *self, int64_t dim, bool by_tanh,
                        bool activates_first, tr_view *out, tr_view *activated)
{
    tr_view half[2];
    TR_TRY(cut_in_two(p, self, dim, half));
    const tr_view *gate = &half[!activates_first];
    const tr_view *other = &half[activates_first];
    TR_TRY(tr_output(p, out, gate, TR_OUT_CASTS));
    TR_TRY(tr_output(p, activated, gate, TR_OUT_CASTS));
    tr_dtype compute = tr_compute_dtype(self->dtype);
    TR_TRY(tr_map(p, by_tanh ? TR_FN_gelu_tanh : TR_FN_gelu, compute, activated, TR_INPUTS(gate)));
    // The activation is read back only if storing it did not round it.
    if (activated->dtype == compute)
        return tr_map(p, TR_FN_mul, compute, out, TR_INPUTS(activated, other));
    return tr_map(p, by_tanh ? TR_FN_geglu_tanh : TR_FN_geglu, compute, out,
                  TR_INPUTS(gate, other));
}
