#include "ops/quantise.h"

#include "ops/elementwise.h"

#include <inttypes.h>

// `scale` and `zero` expand to self's shape.
static tr_status fake_quantise(tr_plan *p, const tr_view *self, const tr_view *scale,
                               const tr_view *zero, bool is_enabled, int64_t least, int64_t most,
                               tr_view *out, tr_view *mask)
{
    if (least > most)
        return tr_refuse(p, "quantMin is %" PRId64 "; it must be at most quantMax, %" PRId64, least,
                         most);
    tr_view flags = *self;
    flags.dtype = TR_BOOL;
    TR_TRY(tr_output(p, out, self, TR_OUT_EXACT));
    TR_TRY(tr_output(p, mask, &flags, TR_OUT_EXACT));
    if (!is_enabled) {
        TR_TRY(tr_fill(p, mask, tr_real(1)));
        return tr_assign(p, out, self);
    }
    const tr_inputs *in = TR_INPUTS(self, scale, zero);
    const tr_constants *ends = TR_CONSTANTS((double)least, (double)most);
    TR_TRY(tr_plan_predicate_with(p, TR_FN_has_level, mask, in, ends));
    return tr_plan_map_with(p, TR_FN_fake_quantise, out, in, ends);
}

tr_status tr_plan_fake_quantise(tr_plan *p, const tr_view *self, const tr_view *scale,
                                const tr_view *zero, bool is_enabled, int64_t least, int64_t most,
                                tr_view *out, tr_view *mask)
{
    TR_TRY(tr_check_one_element(p, scale));
    TR_TRY(tr_check_one_element(p, zero));
    return fake_quantise(p, self, scale, zero, is_enabled, least, most, out, mask);
}

static tr_status lay_along(tr_plan *p, const tr_view *vector, const tr_view *self, int axis,
                           tr_view *laid)
{
    *laid = tr_at_least_1d(vector);
    tr_view channels = {.rank = 1, .shape = {tr_at_least_1d(self).shape[axis]}};
    TR_TRY(tr_check_shape(p, laid, &channels));
    for (int later = axis + 1; later < self->rank; later++)
        *laid = tr_insert_axis(laid, laid->rank, 1);
    return TR_OK;
}

tr_status tr_plan_fake_quantise_along(tr_plan *p, const tr_view *self, const tr_view *scale,
                                      const tr_view *zero, int64_t dim, int64_t least, int64_t most,
                                      tr_view *out, tr_view *mask)
{
    int axis = 0;
    tr_view scales;
    tr_view zeros;
    TR_TRY(tr_axis_of(p, self, dim, &axis));
    TR_TRY(lay_along(p, scale, self, axis, &scales));
    TR_TRY(lay_along(p, zero, self, axis, &zeros));
    return fake_quantise(p, self, &scales, &zeros, true, least, most, out, mask);
}
